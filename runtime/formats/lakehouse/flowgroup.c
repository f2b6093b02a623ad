#include "formats/lakehouse/flowgroup.h"

#include <fnmatch.h>

#include "base/file.h"
#include "project/yaml.h"

static const ingot_option flowgroup_options[] = {
    INGOT_OPTION("pipeline", INGOT_OPTION_TEXT),
    INGOT_OPTION("flowgroup", INGOT_OPTION_TEXT),
    INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_OPTION("variables", INGOT_OPTION_MAPPING),
    INGOT_OPTION("configuration", INGOT_OPTION_MAPPING),
    INGOT_OPTION("presets", INGOT_OPTION_NAMES),
    INGOT_OPTION("use_template", INGOT_OPTION_TEXT),
    INGOT_OPTION("template_parameters", INGOT_OPTION_MAPPING),
    INGOT_OPTION("operational_metadata", INGOT_OPTION_ANY),
    INGOT_OPTION("actions", INGOT_OPTION_SEQUENCE),
    INGOT_END_OF_OPTIONS,
};

typedef struct collector {
    translation *translation;
    tokens tokens;
    ingot_values pipeline_settings; /* the documents of the pipeline_config files, in order */
    action_list actions;
} collector;

static void read_documents(translation *self, const char *file, ingot_values *documents)
{
    if (file != NULL) {
        translation_check(
            self, yaml_read_documents(self->scope, self->request->directory, file, documents));
    }
}

/* The shared file, and then one for the environment. */
static void read_pipeline_settings(collector *self)
{
    static const char *const stems[] = {"pipeline_config", "pipeline_config-%s",
                                        "pipeline_config_%s"};
    translation *reader = self->translation;
    for (size_t i = 0; i < INGOT_COUNT(stems); i++) {
        const char *stem = ingot_format(reader->scope, stems[i], reader->project->settings.target);
        read_documents(reader, translation_find_yaml(reader, "", stem), &self->pipeline_settings);
        read_documents(reader, translation_find_yaml(reader, "config", stem),
                       &self->pipeline_settings);
    }
}

static const ingot_value *configuration_of(const collector *self, const char *pipeline,
                                           const ingot_value *fields)
{
    ingot_scope *scope = self->translation->scope;
    ingot_value *defaults = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *own = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < self->pipeline_settings.count; i++) {
        const ingot_value *document = self->pipeline_settings.items[i];
        const ingot_names pipelines = ingot_get_names(scope, document, "pipeline");
        project_overlay(scope, defaults,
                        ingot_get(ingot_get(document, "project_defaults"), "configuration"));
        if (ingot_contains(&pipelines, pipeline)) {
            project_overlay(scope, own, ingot_get(document, "configuration"));
        }
    }
    project_overlay(scope, defaults, own);
    project_overlay(scope, defaults, ingot_get(fields, "configuration"));
    return defaults;
}

static void select_metadata(ingot_scope *scope, flowgroup *group, const ingot_value *owner)
{
    const ingot_values names = tree_items(scope, ingot_get(owner, "operational_metadata"));
    for (size_t i = 0; i < names.count; i++) {
        INGOT_PUSH(scope, group->metadata, names.items[i]);
    }
}

static void read_actions(translation *self, flowgroup *group, const used_template *used,
                         const ingot_value *owner, const ingot_value *defaults)
{
    const ingot_values actions = tree_items(self->scope, ingot_get(owner, "actions"));
    for (size_t i = 0; i < actions.count; i++) {
        reuse_apply_presets(self->scope, defaults, actions.items[i]);
        action_read(self, group, used, actions.items[i]);
    }
}

/* Expands in Lakehouse Plumber's order: variables, the template, presets, and then tokens. */
static void read_flowgroup(collector *self, ingot_value *fields)
{
    translation *reader = self->translation;
    ingot_scope *scope = reader->scope;
    if (!translation_screen(reader, fields, "job_name preset", NULL) ||
        !translation_check_options(reader, flowgroup_options, "a flowgroup", fields)) {
        return;
    }
    flowgroup *group = INGOT_NEW(scope, flowgroup);
    group->tokens = self->tokens;
    group->tokens.variables = ingot_get(fields, "variables");
    tokens local = group->tokens;
    local.variables_only = true;

    used_template used = {0};
    ingot_value *defaults = ingot_new_value(scope, INGOT_MAPPING);
    if (!tokens_apply(&group->tokens, options_entry(fields, "pipeline")) ||
        !tokens_apply(&group->tokens, options_entry(fields, "flowgroup")) ||
        !tokens_apply(&local, options_entry(fields, "template_parameters")) ||
        (ingot_get(fields, "use_template") != NULL &&
         !reuse_read_template(reader, fields, &used)) ||
        !reuse_add_presets(reader, used.document, defaults) ||
        !reuse_add_presets(reader, fields, defaults)) {
        return;
    }
    group->pipeline = ingot_get_text(fields, "pipeline", "");
    group->name = ingot_get_text(fields, "flowgroup", path_stem(scope, fields->place.file));
    group->tokens.configuration = configuration_of(self, group->pipeline, fields);
    select_metadata(scope, group, defaults);
    select_metadata(scope, group, ingot_get(defaults, "defaults"));
    select_metadata(scope, group, fields);
    read_actions(reader, group, NULL, fields, defaults);
    read_actions(reader, group, &used, used.document, defaults);
    for (size_t i = 0; i < group->actions.count; i++) {
        INGOT_PUSH(scope, self->actions, group->actions.items[i]);
    }
}

/* A document is one flowgroup, or lists several, which inherit its other keys. */
static void read_document(collector *self, ingot_value *document)
{
    ingot_scope *scope = self->translation->scope;
    if (!translation_screen(self->translation, document, NULL, "use_blueprint blueprint")) {
        return;
    }
    const ingot_value *listed = ingot_get(document, "flowgroups");
    if (listed == NULL) {
        read_flowgroup(self, document);
        return;
    }
    ingot_put(scope, document, "flowgroups", NULL);
    const ingot_values groups = tree_items(scope, listed);
    for (size_t i = 0; i < groups.count; i++) {
        for (size_t j = 0; j < document->items.count && groups.items[i]->type == INGOT_MAPPING;
             j++) {
            const ingot_value *shared = document->items.items[j];
            if (ingot_get(groups.items[i], shared->key) == NULL) {
                ingot_put(scope, groups.items[i], shared->key, ingot_copy_value(scope, shared));
            }
        }
        read_flowgroup(self, groups.items[i]);
    }
}

/* A pattern with no slash goes by the file's name, and two stars may stand for no folder at all. */
static bool is_included(ingot_scope *scope, const ingot_names *patterns, const char *file)
{
    const char *path = file + strlen("pipelines/");
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        if (fnmatch(tree_replace_text(scope, pattern, "**/", "*"),
                    strchr(pattern, '/') != NULL ? path : path_name(path),
                    strstr(pattern, "**") != NULL ? 0 : FNM_PATHNAME) == 0) {
            return true;
        }
    }
    return patterns->count == 0;
}

action_list flowgroups_read(translation *self, const ingot_value *manifest)
{
    collector found = {.translation = self};
    if (!tokens_read(self, &found.tokens)) {
        return found.actions;
    }
    read_pipeline_settings(&found);
    const ingot_names patterns = ingot_get_names(self->scope, manifest, "include");
    const ingot_names files = translation_list(self, "pipelines", ".yaml .yml");
    for (size_t i = 0; i < files.count; i++) {
        ingot_values documents = {0};
        if (is_included(self->scope, &patterns, files.items[i])) {
            read_documents(self, files.items[i], &documents);
        }
        for (size_t j = 0; j < documents.count; j++) {
            read_document(&found, documents.items[j]);
        }
    }
    return found.actions;
}
