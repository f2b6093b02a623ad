#include "formats/sqlbuild/schemas.h"

#include "base/text.h"

#define OWN_SCHEMA "${CTX:model.schema}"

const ingot_value *sqlbuild_merged(const translation *self, const char *table)
{
    ingot_value *both = ingot_new_value(self->scope, INGOT_MAPPING);
    project_overlay(self->scope, both, ingot_get(self->document, table));
    project_overlay(self->scope, both, ingot_get(self->local, table));
    return both;
}

const ingot_value *sqlbuild_connection(const translation *self, const ingot_value *target)
{
    const ingot_value *connections = sqlbuild_merged(self, "connections");
    return connections->items.count == 1
               ? connections->items.items[0]
               : ingot_get(connections, ingot_get_text(target, "connection", ""));
}

static ingot_value *target_in(ingot_value *file, const char *name)
{
    ingot_value *target = options_entry(options_entry(file, "targets"), name);
    return target != NULL && target->type == INGOT_MAPPING ? target : NULL;
}

/* Sets the target's schema for models that name none, and returns the `model_schemas` rule for the
 * others. */
static const char *read_schema(translation *self, ingot_value *target, bool in_use)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = ingot_place_of(target, "schema");
    const char *schema = ingot_get_text(target, "schema", "");
    if (ingot_equal(schema, "preserve") || ingot_equal(schema, OWN_SCHEMA)) {
        ingot_put(scope, target, "schema", NULL);
        return "keep";
    }
    const bool is_prefix = text_ends_with(schema, "_" OWN_SCHEMA);
    if (is_prefix) {
        schema = ingot_copy_bytes(scope, schema, strlen(schema) - strlen("_" OWN_SCHEMA));
        tree_put_text(scope, target, "schema", schema, place);
    }
    if (in_use && strstr(schema, "${CTX:") != NULL) {
        translation_check(self, translation_refuse(self, place, "this template as a schema",
                                                   "write a name, \"preserve\", or a name and then "
                                                   "_" OWN_SCHEMA));
    }
    return is_prefix ? "prefix" : "replace";
}

/* `whole` is the target as both files gave it. */
static void adapt_target(translation *self, const ingot_value *whole)
{
    ingot_scope *scope = self->scope;
    const char *chosen = translation_target(self);
    const bool in_use = self->importing || chosen == NULL || ingot_equal(chosen, whole->key);
    const ingot_value *connection = sqlbuild_connection(self, whole);
    const char *usual =
        ingot_equal(translation_adapter(self, connection), "duckdb") ? "main" : "public";
    const char *fallback = ingot_get_text(connection, "schema", NULL);
    ingot_value *layers[] = {target_in(self->document, whole->key),
                             target_in(self->local, whole->key)};
    ingot_value *deciding = layers[0] != NULL ? layers[0] : layers[1];
    for (size_t i = 0; i < INGOT_COUNT(layers); i++) {
        if (ingot_get_text(layers[i], "schema", NULL) == NULL) {
            continue;
        }
        deciding = layers[i];
        const char *rule = read_schema(self, deciding, in_use);
        if (ingot_get(whole, "model_schemas") == NULL) {
            tree_put_text(scope, deciding, "model_schemas", rule, deciding->place);
        }
    }
    if (deciding != NULL && ingot_get(deciding, "schema") == NULL) {
        /* The local file cannot take a shared key away, so it names the engine's usual schema. */
        const bool must_name = fallback == NULL && ingot_get(layers[0], "schema") != NULL;
        tree_put_text(scope, deciding, "schema", must_name ? usual : fallback,
                      ingot_place_of(connection, "schema"));
    }
    /* The project exists when the settings are read again, for the definitions. */
    if (self->project != NULL && ingot_equal(self->project->settings.target, whole->key)) {
        const char *written = ingot_get_text(whole, "schema", usual);
        const bool is_same = ingot_is(deciding, "schema", written) ||
                             (ingot_get(whole, "schema") == NULL && fallback == NULL);
        self->project->former_schema = is_same ? NULL : written;
    }
}

void sqlbuild_adapt_schemas(translation *self)
{
    ingot_scope *scope = self->scope;
    if (sqlbuild_merged(self, "targets")->items.count == 0 &&
        ingot_get(sqlbuild_connection(self, NULL), "schema") != NULL) {
        tree_ensure(scope, tree_ensure(scope, self->document, "targets", INGOT_MAPPING), "default",
                    INGOT_MAPPING);
    }
    const ingot_value *targets = sqlbuild_merged(self, "targets");
    for (size_t i = 0; i < targets->items.count; i++) {
        adapt_target(self, targets->items.items[i]);
    }
}
