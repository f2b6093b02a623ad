#include "compile/nodes/attachments.h"

#include "base/text.h"

static const ingot_option index_options[] = {
    INGOT_OPTION("columns", INGOT_OPTION_NAMES, .required = true, .help = "write `columns [a, b]`"),
    INGOT_OPTION("unique", INGOT_OPTION_BOOLEAN),
    INGOT_OPTION("type", INGOT_OPTION_TEXT),
    INGOT_OPTION("name", INGOT_OPTION_TEXT),
    INGOT_OPTION("where", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

/* Privileges reach SQL as keywords, so only these may pass. */
static const ingot_option privileges[] = {
    INGOT_OPTION("select", INGOT_OPTION_NAMES),
    INGOT_OPTION("insert", INGOT_OPTION_NAMES),
    INGOT_OPTION("update", INGOT_OPTION_NAMES),
    INGOT_OPTION("delete", INGOT_OPTION_NAMES),
    INGOT_OPTION("truncate", INGOT_OPTION_NAMES),
    INGOT_OPTION("references", INGOT_OPTION_NAMES),
    INGOT_OPTION("trigger", INGOT_OPTION_NAMES),
    INGOT_OPTION("maintain", INGOT_OPTION_NAMES),
    INGOT_END_OF_OPTIONS,
};

static ingot_status read_predicate(const compiler *self, const ingot_value *where,
                                   const char **predicate)
{
    ingot_scope *scope = self->scope;
    template_list parts = {0};
    INGOT_TRY(template_split(scope, template_of_text(scope, where->text, where->place), &parts));
    if (parts.count != 1) {
        return ingot_fail_at(scope, where->place, "invalid_option",
                             "an index's \"where\" must be one condition");
    }
    *predicate = parts.items[0]->text;
    return substitution_holds_secret(self->expander.values, *predicate)
               ? compiler_fail_secret(self, "an index", where->place)
               : INGOT_OK;
}

static ingot_status add_index(const compiler *self, draft *made, const ingot_value *options,
                              ingot_map *names)
{
    ingot_scope *scope = self->scope;
    const char *method = ingot_get_text(options, "type", NULL);
    const ingot_value *where = ingot_get(options, "where");
    ingot_index *index = INGOT_MAKE(
        scope, ingot_index, .name = ingot_get_text(options, "name", NULL),
        .columns = ingot_get_names(scope, options, "columns"),
        .unique = ingot_get_boolean(options, "unique", false),
        .method = method == NULL ? NULL : text_lower(scope, method), .place = options->place);
    if (index->columns.count == 0) {
        return ingot_fail_at(scope, options->place, "invalid_option", "an index has no columns");
    }
    if (method != NULL && (method[0] == '\0' || macros_name_length(method) != strlen(method))) {
        ingot_fail_at(scope, ingot_place_of(options, "type"), "invalid_option",
                      "\"%s\" is not a type of index", method);
        return ingot_hint(scope, "write one word, such as btree, hash, gin or brin");
    }
    INGOT_TRY(where == NULL ? INGOT_OK : read_predicate(self, where, &index->predicate));
    if (index->name != NULL) {
        if (ingot_map_get(scope, names, index->name) != NULL) {
            return ingot_fail_at(scope, ingot_place_of(options, "name"), "duplicate_name",
                                 "two indexes are named \"%s\"", index->name);
        }
        ingot_map_put(scope, names, index->name, index);
    }
    INGOT_PUSH(scope, made->node.indexes, index);
    return INGOT_OK;
}

static void read_grants(const compiler *self, draft *made, const ingot_value *grants)
{
    ingot_scope *scope = self->scope;
    for (size_t i = 0; i < grants->items.count; i++) {
        const char *privilege = grants->items.items[i]->key;
        const ingot_names roles = ingot_get_names(scope, grants, privilege);
        ingot_map *seen = ingot_new_map(scope);
        for (size_t j = 0; j < roles.count; j++) {
            const bool is_public = strcasecmp(roles.items[j], "public") == 0;
            const char *role = is_public ? "public" : roles.items[j];
            if (ingot_map_get(scope, seen, role) == NULL) {
                ingot_map_put(scope, seen, role, role);
                INGOT_PUSH(scope, made->node.grants,
                           INGOT_MAKE(scope, ingot_grant, .privilege = privilege,
                                      .role = is_public ? NULL : role));
            }
        }
    }
}

void attachments_read(compiler *self, draft *made)
{
    ingot_scope *scope = self->scope;
    const ingot_value *indexes = draft_entry(made, "indexes", INGOT_SEQUENCE);
    ingot_map *names = indexes == NULL ? NULL : ingot_new_map(scope);
    for (size_t i = 0; indexes != NULL && i < indexes->items.count &&
                       !diagnostics_is_full(self->found, indexes->place.file);
         i++) {
        ingot_value *options = indexes->items.items[i];
        if (options_check_table(scope, index_options, "an index", options, self->found)) {
            compiler_check(self, add_index(self, made, options, names));
        }
    }
    ingot_value *grants = draft_entry(made, "grants", INGOT_MAPPING);
    if (grants != NULL && options_check_table(scope, privileges, "grants", grants, self->found)) {
        read_grants(self, made, grants);
    }
    made->node.copy_grants = ingot_get_boolean(made->header, "copy_grants", true);
    made->node.grants_mode = ingot_is(made->header, "grants_mode", "add")     ? GRANTS_ADD
                             : ingot_is(made->header, "grants_mode", "exact") ? GRANTS_EXACT
                                                                              : GRANTS_MANAGED;
}
