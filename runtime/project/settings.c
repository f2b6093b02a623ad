/* The first step of reading a project: ingot.toml, its local overrides, the target and the vars. */
#include "project/project.h"

#include "base/clock.h"
#include "base/file.h"
#include "plugin/options.h"
#include "project/connections.h"
#include "project/credentials.h"
#include "project/time_zone.h"
#include "project/toml.h"
#include "sql/literal.h"

enum { MOST_WORKERS = 1024 };

static const ingot_option document_options[] = {
    INGOT_OPTION("name", INGOT_OPTION_TEXT, .required = true,
                 .help = "name the project, as in: name = \"shop\""),
    INGOT_OPTION("adapter", INGOT_OPTION_TEXT, .fallback = "postgres"),
    INGOT_OPTION("default_target", INGOT_OPTION_TEXT),
    INGOT_OPTION("connections", INGOT_OPTION_MAPPING),
    INGOT_OPTION("targets", INGOT_OPTION_MAPPING),
    INGOT_OPTION("settings", INGOT_OPTION_MAPPING, .fallback = "()"),
    INGOT_OPTION("defaults", INGOT_OPTION_MAPPING),
    INGOT_OPTION("path_defaults", INGOT_OPTION_MAPPING),
    INGOT_OPTION("vars", INGOT_OPTION_MAPPING),
    INGOT_OPTION("functions", INGOT_OPTION_MAPPING),
    INGOT_OPTION("snapshots", INGOT_OPTION_MAPPING),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option target_options[] = {
    INGOT_OPTION("connection", INGOT_OPTION_TEXT),
    INGOT_OPTION("schema", INGOT_OPTION_TEXT),
    INGOT_OPTION("model_schemas", INGOT_OPTION_TEXT, .choices = "keep prefix replace"),
    INGOT_OPTION("vars", INGOT_OPTION_MAPPING),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option settings_options[] = {
    INGOT_OPTION("concurrency", INGOT_OPTION_INTEGER, .fallback = "4"),
    INGOT_OPTION("table_promotion_mode", INGOT_OPTION_TEXT, .fallback = "staged",
                 .choices = "staged immediate"),
    INGOT_OPTION("default_audit_severity", INGOT_OPTION_TEXT, .fallback = "error",
                 .choices = "error warn"),
    INGOT_OPTION("default_audit_run_scope", INGOT_OPTION_TEXT, .fallback = "delta_and_final",
                 .choices = "final delta_and_final"),
    INGOT_OPTION("defaults_mode", INGOT_OPTION_TEXT, .fallback = "add", .choices = "add replace"),
    INGOT_OPTION("timezone", INGOT_OPTION_TEXT, .fallback = "UTC"),
    INGOT_OPTION("lock_wait", INGOT_OPTION_DURATION, .fallback = "60s"),
    INGOT_OPTION("standby_readers", INGOT_OPTION_BOOLEAN, .fallback = "true"),
    INGOT_OPTION("published_ddl", INGOT_OPTION_TEXT, .fallback = "refuse",
                 .choices = "refuse allow"),
    INGOT_OPTION("statement_timeout", INGOT_OPTION_DURATION, .fallback = "0s"),
    INGOT_OPTION("state_schema", INGOT_OPTION_TEXT, .fallback = "_ingot"),
    INGOT_OPTION("secrets_dir", INGOT_OPTION_TEXT),
    INGOT_OPTION("python", INGOT_OPTION_TEXT),
    INGOT_OPTION("plugin_paths", INGOT_OPTION_NAMES),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option snapshots_options[] = {
    INGOT_OPTION("current_state_full_refresh", INGOT_OPTION_TEXT,
                 .choices = "deny require_confirmation allow"),
    INGOT_OPTION("historical_full_refresh", INGOT_OPTION_TEXT,
                 .choices = "deny require_confirmation allow"),
    INGOT_OPTION("schema_change", INGOT_OPTION_TEXT,
                 .choices = "append_new_columns require_confirmation deny"),
    INGOT_END_OF_OPTIONS,
};

typedef struct reader {
    ingot_scope *scope;
    const project_request *request;
    project *project;
    diagnostics *found;
    const ingot_value *shared; /* the two files, before one is laid over the other */
    const ingot_value *local;
    ingot_value *target; /* NULL if the project has none */
} reader;

void project_overlay(ingot_scope *scope, ingot_value *base, const ingot_value *over)
{
    if (over == NULL || over->type != INGOT_MAPPING) {
        return;
    }
    ingot_map *entries = ingot_new_map(scope);
    for (size_t i = 0; i < base->items.count; i++) {
        ingot_map_put(scope, entries, base->items.items[i]->key, base->items.items[i]);
    }
    for (size_t i = 0; i < over->items.count; i++) {
        const ingot_value *entry = over->items.items[i];
        ingot_value *present = ingot_map_get(scope, entries, entry->key);
        if (present == NULL) {
            INGOT_PUSH(scope, base->items, ingot_copy_value(scope, entry));
        } else if (present->type == INGOT_MAPPING && entry->type == INGOT_MAPPING) {
            project_overlay(scope, present, entry);
        } else {
            *present = *ingot_copy_value(scope, entry);
        }
    }
}

static bool check_shape(reader *self)
{
    ingot_scope *scope = self->scope;
    ingot_value *document = self->project->document;
    if (!options_check_table(scope, document_options, "the project", document, self->found)) {
        return false;
    }
    bool valid = true;
    const ingot_value *targets = ingot_get(document, "targets");
    for (size_t i = 0; targets != NULL && i < targets->items.count; i++) {
        ingot_value *target = targets->items.items[i];
        valid &= !diagnostics_is_full(self->found, target->place.file) &&
                 options_check_table(scope, target_options,
                                     ingot_format(scope, "target \"%s\"", target->key), target,
                                     self->found);
    }
    return valid;
}

static ingot_status choose_target(reader *self)
{
    ingot_scope *scope = self->scope;
    const ingot_value *document = self->project->document;
    const ingot_value *targets = ingot_get(document, "targets");
    const char *given = self->request->target;
    const char *wanted = given != NULL ? given : ingot_get_text(document, "default_target", NULL);
    ingot_names names = {0};
    for (size_t i = 0; targets != NULL && i < targets->items.count; i++) {
        ingot_value *candidate = targets->items.items[i];
        if (wanted == NULL ? targets->items.count == 1 : ingot_equal(candidate->key, wanted)) {
            self->target = candidate;
            self->project->settings.target = candidate->key;
            return INGOT_OK;
        }
        INGOT_PUSH(scope, names, candidate->key);
    }
    if (names.count == 0 && (wanted == NULL || ingot_equal(wanted, "default"))) {
        self->project->settings.target = "default";
        return INGOT_OK;
    }
    if (wanted == NULL) {
        ingot_fail_at(scope, targets->place, "ambiguous_target",
                      "the project has several targets and no default");
        return ingot_hint(scope, "set default_target, or pass --target with one of: %s",
                          ingot_join(scope, &names, ", "));
    }
    ingot_fail_at(scope, given != NULL ? INGOT_NOWHERE : ingot_place_of(document, "default_target"),
                  "unknown_target", "unknown target \"%s\"", wanted);
    ingot_hint(scope, "add [targets.%s] to %s", wanted, self->project->file);
    return ingot_suggest(scope, wanted, &names);
}

static ingot_status define_flag_vars(reader *self)
{
    ingot_scope *scope = self->scope;
    ingot_value *vars = NULL;
    if (self->request->vars == NULL) {
        return INGOT_OK;
    }
    const char *problem = ingot_from_json(scope, self->request->vars, &vars) != INGOT_OK
                              ? scope->error->message
                          : vars->type != INGOT_MAPPING ? "not a JSON object"
                                                        : NULL;
    if (problem != NULL) {
        ingot_fail(scope, "usage", "--vars: %s", problem);
        return ingot_hint(scope, "write it as --vars '{\"region\": \"eu\"}'");
    }
    credentials_conceal(scope, vars);
    substitution_define(self->project->substitution, vars, true);
    return INGOT_OK;
}

/* The files have not been checked yet, so their keys may be in any letter case. */
static void define_file_vars(reader *self, const ingot_value *file)
{
    const ingot_value *target =
        ingot_get(literal_find(file, "targets"), self->project->settings.target);
    const ingot_value *layers[] = {literal_find(file, "vars"), literal_find(target, "vars")};
    for (size_t i = 0; i < INGOT_COUNT(layers); i++) {
        if (layers[i] != NULL && layers[i]->type == INGOT_MAPPING) {
            substitution_define(self->project->substitution, layers[i], false);
        }
    }
}

/* Vars may read secrets, so the folder of secrets is settled before them. */
static bool resolve_vars(reader *self)
{
    project *made = self->project;
    const size_t errors = self->found->errors.count;
    define_file_vars(self, self->shared);
    define_file_vars(self, self->local);
    diagnostics_collect(self->found, self->scope, define_flag_vars(self));

    ingot_value *folder = ingot_copy_value(
        self->scope, ingot_get(ingot_get(made->document, "settings"), "secrets_dir"));
    if (folder != NULL && substitution_apply(made->substitution, folder, self->found) &&
        folder->text != NULL) {
        substitution_set_secrets_directory(
            made->substitution, path_join(self->scope, self->request->directory, folder->text));
    }
    made->vars = substitution_vars(made->substitution, self->found);
    credentials_conceal(self->scope, made->vars);
    ingot_put(self->scope, made->document, "vars", made->vars);
    return self->found->errors.count == errors;
}

/* The target is chosen before its vars are known, so this key sees the environment alone. */
static bool substitute_default_target(reader *self)
{
    return self->request->target != NULL ||
           substitution_apply(self->project->substitution,
                              options_entry(self->project->document, "default_target"),
                              self->found);
}

/* Other targets are left as written: their variables need not be set here. */
static bool substitute(reader *self)
{
    static const char *const keys[] = {"name", "adapter", "settings", "functions", "snapshots"};
    substitution *values = self->project->substitution;
    ingot_value *document = self->project->document;
    bool valid = true;
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        valid &= substitution_apply(values, options_entry(document, keys[i]), self->found);
    }
    valid &= substitution_apply(values, options_entry(self->target, "connection"), self->found);
    valid &= substitution_apply(values, options_entry(self->target, "schema"), self->found);
    valid &= substitution_apply_to_header(values, options_entry(document, "defaults"), self->found);
    const ingot_value *folders = ingot_get(document, "path_defaults");
    for (size_t i = 0; folders != NULL && i < folders->items.count; i++) {
        valid &= substitution_apply_to_header(values, folders->items.items[i], self->found);
    }
    return valid;
}

static int64_t get_milliseconds(const ingot_value *settings, const char *key)
{
    ingot_duration duration = {0};
    duration_parse(ingot_get_text(settings, key, ""), &duration);
    return duration_milliseconds(duration);
}

static void require_text(reader *self, const ingot_value *mapping, const char *key)
{
    if (ingot_is(mapping, key, "")) {
        diagnostics_collect(self->found, self->scope,
                            ingot_fail_at(self->scope, ingot_place_of(mapping, key),
                                          "invalid_option", "\"%s\" must not be empty", key));
    }
}

static void read_settings_table(reader *self)
{
    ingot_scope *scope = self->scope;
    project *made = self->project;
    ingot_value *settings = options_entry(made->document, "settings");
    ingot_value *snapshots = options_entry(made->document, "snapshots");
    options_check_table(scope, settings_options, "[settings]", settings, self->found);
    if (snapshots != NULL) {
        options_check_table(scope, snapshots_options, "[snapshots]", snapshots, self->found);
    }
    require_text(self, made->document, "name");
    require_text(self, settings, "state_schema");
    require_text(self, settings, "timezone");
    require_text(self, self->target, "schema");

    const int64_t concurrency = ingot_get_integer(settings, "concurrency", 1);
    if (concurrency < 1 || concurrency > MOST_WORKERS) {
        diagnostics_collect(self->found, scope,
                            ingot_fail_at(scope, ingot_place_of(settings, "concurrency"),
                                          "invalid_option", "\"concurrency\" must be from 1 to %d",
                                          MOST_WORKERS));
    }
    made->concurrency = (int)concurrency;
    made->schema = ingot_get_text(self->target, "schema", NULL);
    made->model_schemas = ingot_is(self->target, "model_schemas", "prefix")    ? SCHEMAS_PREFIX
                          : ingot_is(self->target, "model_schemas", "replace") ? SCHEMAS_REPLACE
                                                                               : SCHEMAS_KEEP;
    made->settings.project = ingot_get_text(made->document, "name", NULL);
    made->settings.state_schema = ingot_get_text(settings, "state_schema", NULL);
    diagnostics_collect(self->found, scope,
                        time_zone_resolve(scope, ingot_get_text(settings, "timezone", NULL),
                                          ingot_place_of(settings, "timezone"),
                                          &made->settings.timezone));
    made->settings.lock_wait_ms = get_milliseconds(settings, "lock_wait");
    made->settings.standby_readers = ingot_get_boolean(settings, "standby_readers", true);
    made->settings.allow_published_ddl =
        ingot_is(settings, "published_ddl", "allow") ||
        ingot_get_boolean(self->request->arguments, "allow_published_ddl", false);
    made->settings.statement_timeout_ms = get_milliseconds(settings, "statement_timeout");
}

/* The caller must know this early: Python's libraries have to be loaded before any plugin's. */
static void find_python_files(reader *self)
{
    ingot_scope *scope = self->scope;
    project *made = self->project;
    const char *root = self->request->directory;
    diagnostics_collect(
        self->found, scope,
        file_list(scope, root, "materializations", ".py", false, &made->materialization_files));
    diagnostics_collect(self->found, scope,
                        file_list(scope, root, "macros", ".py", true, &made->macro_files));

    /* A file such as _helpers.py is there to be imported by the others. */
    ingot_names *files = &made->materialization_files;
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        files->items[kept] = files->items[i];
        kept += path_name(files->items[i])[0] != '_';
    }
    files->count = kept;
    made->may_need_python = kept > 0 || made->macro_files.count > 0 ||
                            file_is_directory(path_join(scope, root, "loaders"));
}

project *project_from_documents(ingot_scope *scope, const project_request *request,
                                const char *file, const ingot_value *document,
                                const ingot_value *local, diagnostics *found)
{
    const size_t errors = found->errors.count;
    project *made = INGOT_NEW(scope, project);
    made->settings = (ingot_settings){.size = sizeof made->settings,
                                      .project_directory = request->directory,
                                      .run_id = request->run_id};
    made->file = file;
    made->substitution = substitution_new(scope);
    made->document = ingot_copy_value(scope, document);
    project_overlay(scope, made->document, local);
    credentials_conceal(scope, made->document);

    reader self = {scope, request, made, found, document, local, NULL};
    if (!check_shape(&self) || !substitute_default_target(&self) ||
        !diagnostics_collect(found, scope, choose_target(&self)) || !resolve_vars(&self) ||
        !substitute(&self)) {
        return NULL;
    }
    /* The shape is checked again, since a var may have turned a text into a list. */
    if (!check_shape(&self)) {
        return NULL;
    }
    read_settings_table(&self);
    connections_read(scope, made, options_entry(made->document, "connections"), self.target, found);
    ingot_put(scope, made->document, "connections", NULL);
    find_python_files(&self);
    return found->errors.count == errors ? made : NULL;
}

project *project_read_settings(ingot_scope *scope, const project_request *request,
                               diagnostics *found)
{
    const char *root = request->directory;
    ingot_value *document = NULL;
    ingot_value *local = NULL;
    bool valid = diagnostics_collect(found, scope, toml_read(scope, root, PROJECT_FILE, &document));
    if (file_exists(path_join(scope, root, LOCAL_PROJECT_FILE))) {
        valid &=
            diagnostics_collect(found, scope, toml_read(scope, root, LOCAL_PROJECT_FILE, &local));
    }
    project *made =
        valid ? project_from_documents(scope, request, PROJECT_FILE, document, local, found) : NULL;
    diagnostics_tidy(found, scope);
    return made;
}
