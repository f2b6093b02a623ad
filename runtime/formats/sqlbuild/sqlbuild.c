#include "formats/sqlbuild/sqlbuild.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/sqlbuild/schemas.h"
#include "sql/lexer.h"
#include "sql/place.h"

/* Older projects write bounded-7d as bounded(7d), with or without quotes. */
static void adapt_replay(ingot_scope *scope, ingot_value *replay)
{
    const char *const opening = "bounded(";
    const char *length = NULL;
    if (replay->type == INGOT_CALL && ingot_equal(replay->text, "bounded") &&
        replay->items.count == 1) {
        length = replay->items.items[0]->text;
    } else if (replay->type == INGOT_TEXT && text_starts_with(replay->text, opening) &&
               text_ends_with(replay->text, ")")) {
        length = ingot_copy_bytes(scope, replay->text + strlen(opening),
                                  strlen(replay->text) - strlen(opening) - 1);
    }
    if (length != NULL) {
        replay->type = INGOT_TEXT;
        replay->text = ingot_format(scope, "bounded-%s", length);
        replay->items = (ingot_values){0};
    }
    for (size_t i = 0; i < replay->items.count; i++) {
        adapt_replay(scope, replay->items.items[i]);
    }
}

static void adapt_header(translation *self, ingot_value *header)
{
    static const char *const replays[][2] = {{"query_change_backfill", "replay_on_change"},
                                             {"schema_change_backfill", "replay_on_schema_change"}};
    for (size_t i = 0; i < INGOT_COUNT(replays); i++) {
        tree_rename(header, replays[i][0], replays[i][1]);
        if (ingot_get(header, replays[i][1]) != NULL) {
            adapt_replay(self->scope, options_entry(header, replays[i][1]));
        }
    }
    translation_screen(self, header,
                       "sql_analysis sql_validation meta max_duration batch_concurrency "
                       "row_diff_exclude_columns row_diff_tolerances row_diff_sample_rows "
                       "row_diff_sample_seed",
                       "database seed_database seed_schema function_database function_schema "
                       "model_schema migrate_from constants enums max_microbatches "
                       "unaccounted_partition_policy cursor_future_action "
                       "cursor_future_max_distance cursor_start_max_action cursor_start_max_ahead");
}

static void adapt_path_defaults(translation *self, const ingot_value *folders)
{
    for (size_t i = 0;
         folders != NULL && folders->type == INGOT_MAPPING && i < folders->items.count; i++) {
        ingot_value *folder = folders->items.items[i];
        folder->key += text_starts_with(folder->key, "models/") ? strlen("models/") : 0;
        if (strchr(folder->key, '*') != NULL) {
            translation_check(self, translation_refuse(self, folder->key_place,
                                                       "wildcards in path_defaults",
                                                       "name each folder, or use [defaults]"));
        }
        /* SQLBuild applies only the deepest folder that matches. */
        if (folder->type == INGOT_MAPPING && strchr(folder->key, '/') != NULL) {
            ingot_put(self->scope, folder, "inherit", ingot_new_boolean(self->scope, false));
        }
        adapt_header(self, folder);
    }
}

static void adapt_settings(translation *self, ingot_value *settings)
{
    static const char *const always_on[] = {"query_change_tracking", "auto_load_sources"};
    for (size_t i = 0; i < INGOT_COUNT(always_on) && settings != NULL; i++) {
        if (!ingot_get_boolean(settings, always_on[i], true)) {
            const char *feature = ingot_format(self->scope, "\"%s = false\"", always_on[i]);
            translation_check(self, translation_refuse(self, ingot_place_of(settings, always_on[i]),
                                                       feature, NULL));
        }
        ingot_put(self->scope, settings, always_on[i], NULL);
    }
    translation_screen(self, settings,
                       "sql_analysis sql_validation require_sql_analysis check_declared_columns "
                       "microbatch_concurrency unit_test_max_real_models test_timeout "
                       "scenario_timeout delta_compile",
                       "virtual_environments");
}

/* Adapts the keys that either file may hold, whichever target is chosen. */
static void adapt_file(translation *self, ingot_value *file)
{
    if (file == NULL) {
        return;
    }
    ingot_scope *scope = self->scope;
    tree_rename(file, "environments", "targets");
    tree_rename(file, "default_environment", "default_target");
    tree_rename(file, "environment", "default_target");
    tree_rename(file, "target", "default_target");
    const ingot_value *only = ingot_get(file, "connection");
    if (only != NULL) {
        ingot_put(scope, tree_ensure(scope, file, "connections", INGOT_MAPPING), "default", only);
        ingot_put(scope, file, "connection", NULL);
    }
    translation_screen(self, file,
                       "rules scenario janitor git review skills scopes references constants",
                       "dbt migrations environment_mode");
    adapt_settings(self, options_entry(file, "settings"));
    adapt_header(self, options_entry(file, "defaults"));
    adapt_path_defaults(self, ingot_get(file, "path_defaults"));
    /* In SQLBuild, a header's list or map takes the place of the default's. */
    if (ingot_get(file, "defaults") != NULL || ingot_get(file, "path_defaults") != NULL) {
        ingot_put_text(scope, tree_ensure(scope, file, "settings", INGOT_MAPPING), "defaults_mode",
                       "replace");
    }
}

static void adapt_connections(translation *self, const ingot_value *file)
{
    const ingot_value *connections = ingot_get(file, "connections");
    for (size_t i = 0; connections != NULL && i < connections->items.count; i++) {
        ingot_value *options = connections->items.items[i];
        if (ingot_equal(translation_adapter(self, options), "postgres")) {
            tree_rename(options, "database", "dbname");
        }
        if (options->type == INGOT_MAPPING) {
            ingot_put(self->scope, options, "schema", NULL);
        }
    }
}

/* Whether the target's `database` is the one that its connection opens. */
static bool is_own_database(const translation *self, const ingot_value *target)
{
    const ingot_value *connection = sqlbuild_connection(self, target);
    const char *file = path_stem(self->scope, ingot_get_text(connection, "database", ""));
    return ingot_is(target, "database", "preserve") ||
           ingot_is(target, "database", ingot_get_text(connection, "dbname", file));
}

/* What Ingot lacks is refused only in a target that is in use. */
static void adapt_target(translation *self, ingot_value *target, bool in_use)
{
    ingot_scope *scope = self->scope;
    const ingot_value *whole = ingot_get(sqlbuild_merged(self, "targets"), target->key);
    if (!in_use || is_own_database(self, whole)) {
        ingot_put(scope, target, "database", NULL);
    }
    if (!in_use || ingot_is(whole, "loader_schema", ingot_get_text(whole, "schema", NULL))) {
        ingot_put(scope, target, "loader_schema", NULL);
    }
    if (!in_use || ingot_is(whole, "defer_sources_to", target->key)) {
        ingot_put(scope, target, "defer_sources_to", NULL);
    }
    translation_screen(self, target,
                       "clone diff warehouses concurrency execution_limits state "
                       "missing_migration_origin",
                       "database loader_schema defer_sources_to");
}

static void adapt_targets(translation *self, const ingot_value *file)
{
    const char *chosen = translation_target(self);
    const ingot_value *targets = ingot_get(file, "targets");
    for (size_t i = 0; targets != NULL && i < targets->items.count; i++) {
        ingot_value *target = targets->items.items[i];
        if (target->type == INGOT_MAPPING && target->key != NULL) {
            adapt_target(self, target,
                         self->importing || chosen == NULL || ingot_equal(chosen, target->key));
        }
    }
}

static void read_settings(translation *self)
{
    if (!translation_read_toml(self, sqlbuild_format.marker, &self->document) ||
        !translation_read_toml(self, "sqlbuild_local.toml", &self->local)) {
        return;
    }
    adapt_file(self, self->document);
    adapt_file(self, self->local);
    /* SQLBuild applies a changed query to new rows, and compares nothing. */
    ingot_value *defaults = tree_ensure(self->scope, self->document, "defaults", INGOT_MAPPING);
    if (defaults->type == INGOT_MAPPING && ingot_get(defaults, "replay_on_change") == NULL) {
        ingot_put_text(self->scope, defaults, "replay_on_change", "forward");
    }
    sqlbuild_adapt_schemas(self);
    adapt_connections(self, self->document);
    adapt_connections(self, self->local);
    adapt_targets(self, self->document);
    adapt_targets(self, self->local);
    self->needs_python = translation_list(self, "models", ".py").count > 0;
}

/* A function that Ingot cannot define matters only if something calls it. */
static void report_function(translation *self, const char *feature, ingot_place place)
{
    const char *call = ingot_format(self->scope, "(\"%s\")(", path_stem(self->scope, place.file));
    for (size_t i = 0; i < self->project->definitions.count; i++) {
        const char *body = self->project->definitions.items[i]->body;
        if (body != NULL && strstr(body, call) != NULL) {
            translation_check(self, translation_refuse(self, place, feature,
                                                       "write it as a model, or as a function in "
                                                       "functions/sql/ that returns one value"));
            return;
        }
    }
    translation_ignore(self, place, ingot_format(self->scope, "%s that nothing calls", feature));
}

static void report_unread_files(translation *self)
{
    static const struct {
        const char *folder;
        const char *suffixes;
        const char *feature;
        const char *remedy; /* NULL for what cannot change the data */
    } unread[] = {
        {"tests/unit", ".sql", "unit tests", NULL},
        {"tests/scenarios", ".sql", "scenarios", NULL},
        {"tests", ".sql", "unit tests", NULL},
        {"models", ".yml .yaml", "YAML files under models/",
         "move their columns and audits into the models' headers"},
        {"sql/models", ".sql", "folders under sql/", "move them to the project's root"},
        {"python", ".py", "folders under python/", "move loaders to loaders/"},
        {"tasks", ".py", "Python tasks", "run them before or after the build"},
        {"assets", ".py", "Python assets", "write them as loaders or models"},
        {"checks", ".py", "Python checks", "write them as audits"},
    };
    ingot_names seen = {0};
    for (size_t i = 0; i < INGOT_COUNT(unread); i++) {
        const ingot_names files = translation_list(self, unread[i].folder, unread[i].suffixes);
        if (files.count == 0 || ingot_contains(&seen, files.items[0])) {
            continue;
        }
        INGOT_PUSH(self->scope, seen, files.items[0]);
        const ingot_place place = place_of_file(files.items[0]);
        if (unread[i].remedy == NULL) {
            translation_ignore(self, place, unread[i].feature);
        } else {
            translation_check(self,
                              translation_refuse(self, place, unread[i].feature, unread[i].remedy));
        }
    }
}

static bool is_table_function(ingot_scope *scope, const definition *own)
{
    const char *returns = text_lower(scope, ingot_get_text(own->header, "returns", ""));
    return own->kind == DEFINITION_FUNCTION && token_is(lexer_next(returns), "table");
}

static void read_definitions(translation *self)
{
    definition_list *all = &self->project->definitions;
    definition_list kept = {0};
    for (size_t i = 0; i < all->count; i++) {
        definition *own = all->items[i];
        if (own->kind == DEFINITION_MODEL) {
            adapt_header(self, own->header);
        }
        if (is_table_function(self->scope, own)) {
            report_function(self, "table functions", ingot_place_of(own->header, "returns"));
            INGOT_PUSH(self->scope, self->left_out, own->place.file);
        } else {
            INGOT_PUSH(self->scope, kept, own);
        }
    }
    *all = kept;
    report_unread_files(self);
    const ingot_names functions = translation_list(self, "functions/python", ".py");
    for (size_t i = 0; i < functions.count; i++) {
        report_function(self, "functions in Python", place_of_file(functions.items[i]));
        INGOT_PUSH(self->scope, self->left_out, functions.items[i]);
    }
    /* In SQLBuild, only the models in the same folder see these macros. Here every model sees
     * them. */
    const ingot_names macros = translation_list(self, "models", ".py");
    for (size_t i = 0; i < macros.count; i++) {
        INGOT_PUSH(self->scope, self->project->macro_files, macros.items[i]);
    }
}

const format sqlbuild_format = {
    .tool = "SQLBuild",
    .marker = "sqlbuild_project.toml",
    .uses_own_folders = true,
    .read_settings = read_settings,
    .read_definitions = read_definitions,
    .adapt_header = adapt_header,
};
