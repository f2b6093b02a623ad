#include "compile/nodes/model_keys.h"

const ingot_option model_options[] = {
    INGOT_OPTION("materialized", INGOT_OPTION_TEXT, .fallback = "table",
                 .help = "The materialization that builds the model."),
    INGOT_OPTION("schema", INGOT_OPTION_TEXT, .help = "Its schema, instead of the target's."),
    INGOT_OPTION("alias", INGOT_OPTION_TEXT, .help = "Its relation's name, instead of its own."),
    INGOT_OPTION("connection", INGOT_OPTION_TEXT,
                 .help = "The connection where its query runs, instead of the target's."),
    INGOT_OPTION("enabled", INGOT_OPTION_BOOLEAN, .fallback = "true",
                 .help = "With false, the project is as if the model were not there."),
    INGOT_OPTION("inherit", INGOT_OPTION_BOOLEAN,
                 .help =
                     "With false, the defaults' audits, hooks, indexes and config are left out."),
    INGOT_OPTION("tags", INGOT_OPTION_NAMES, .help = "Labels to select it by, as in tag:nightly."),
    INGOT_OPTION("description", INGOT_OPTION_TEXT, .help = "Becomes the relation's comment."),
    INGOT_OPTION("columns", INGOT_OPTION_ANY,
                 .help = "Declared columns, as in (id (type BIGINT, nullable false))."),
    INGOT_OPTION("audits", INGOT_OPTION_SEQUENCE,
                 .help = "Checks of the new rows, as in [row_count (min 1)]."),
    INGOT_OPTION("contract", INGOT_OPTION_TEXT, .choices = "enforced none",
                 .help = "With enforced, columns that are not declared are refused."),
    INGOT_OPTION("promotion", INGOT_OPTION_TEXT, .choices = "staged immediate",
                 .help = "With immediate, the destination is replaced first and audited after."),
    INGOT_OPTION("grants", INGOT_OPTION_MAPPING,
                 .help = "Roles by privilege, as in (select [analyst])."),
    INGOT_OPTION("grants_mode", INGOT_OPTION_TEXT, .fallback = "managed",
                 .choices = "managed add exact", .help = "Which grants a build may revoke."),
    INGOT_OPTION("copy_grants", INGOT_OPTION_BOOLEAN, .fallback = "true",
                 .help = "Whether a rebuild keeps the owner and the existing grants."),
    INGOT_OPTION("indexes", INGOT_OPTION_SEQUENCE,
                 .help = "Indexes, as in [(columns [id], unique true)]."),
    INGOT_OPTION("pre_hooks", INGOT_OPTION_SEQUENCE, .help = "SQL to run before the build."),
    INGOT_OPTION("post_hooks", INGOT_OPTION_SEQUENCE, .help = "SQL to run after publication."),
    INGOT_OPTION("unique_key", INGOT_OPTION_NAMES, .help = "The columns that identify a row."),
    INGOT_OPTION("config", INGOT_OPTION_MAPPING,
                 .help = "Free-form settings for a custom materialization."),
    INGOT_OPTION("placeholders", INGOT_OPTION_MAPPING,
                 .help = "The default SQL for each @@@name in a custom model's query."),
    INGOT_END_OF_OPTIONS,
};

const ingot_option expectation_options[] = {
    INGOT_OPTION("expectations", INGOT_OPTION_ANY,
                 .help = "Row rules, as in [(name n, expression \"qty > 0\", action drop)]."),
    INGOT_OPTION("expectations_file", INGOT_OPTION_TEXT,
                 .help = "A JSON or YAML file of row rules, from the project's root."),
    INGOT_END_OF_OPTIONS,
};

/* A model does not inherit a default that its materialization would refuse. */
static bool is_inherited(const ingot_option *option, uint32_t traits)
{
    if (strcmp(option->name, "placeholders") == 0) {
        return (traits & INGOT_TAKES_PLACEHOLDERS) != 0;
    }
    return strcmp(option->name, "indexes") != 0 || (traits & INGOT_MAKES_VIEW) == 0;
}

const model_keys *model_keys_for(compiler *self, const ingot_materialization *materialization,
                                 const ingot_adapter *adapter)
{
    for (size_t i = 0; i < self->model_keys.count; i++) {
        const model_keys *known = self->model_keys.items[i];
        if (known->materialization == materialization && known->adapter == adapter) {
            return known;
        }
    }
    ingot_scope *scope = self->scope;
    const uint32_t traits =
        materialization == NULL ? INGOT_TAKES_PLACEHOLDERS : materialization->traits;
    model_keys *made = INGOT_NEW(scope, model_keys);
    *made = (model_keys){materialization, adapter, .owner = "a model"};
    if (materialization != NULL) {
        made->owner = ingot_format(scope, "materialization \"%s\"", materialization->name);
        options_add(scope, &made->all, materialization->options);
    }
    options_add(scope, &made->all, model_options);
    options_add(scope, &made->all, adapter->header_options);
    if ((traits & INGOT_TAKES_EXPECTATIONS) != 0) {
        options_add(scope, &made->all, expectation_options);
    }
    for (size_t i = 0; i < made->all.count; i++) {
        if (is_inherited(made->all.items[i], traits)) {
            INGOT_PUSH(scope, made->inherited, made->all.items[i]);
        }
    }
    INGOT_PUSH(scope, self->model_keys, made);
    return made;
}
