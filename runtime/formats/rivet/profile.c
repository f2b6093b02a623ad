#include "formats/rivet/profile.h"

#include "base/file.h"
#include "base/text.h"
#include "project/credentials.h"
#include "project/text_file.h"
#include "project/yaml.h"
#include "sql/place.h"

static const ingot_option manifest_options[] = {
    INGOT_OPTION("profiles", INGOT_OPTION_TEXT, .fallback = "profiles.yaml"),
    INGOT_OPTION("name", INGOT_OPTION_TEXT),
    INGOT_OPTION("sources", INGOT_OPTION_TEXT),
    INGOT_OPTION("joints", INGOT_OPTION_TEXT),
    INGOT_OPTION("sinks", INGOT_OPTION_TEXT),
    INGOT_OPTION("quality", INGOT_OPTION_TEXT),
    INGOT_OPTION("tests", INGOT_OPTION_TEXT),
    INGOT_OPTION("fixtures", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option profile_options[] = {
    INGOT_OPTION("catalogs", INGOT_OPTION_ANY, .required = true),
    INGOT_OPTION("engines", INGOT_OPTION_ANY, .required = true),
    INGOT_OPTION("default_engine", INGOT_OPTION_TEXT, .required = true),
    INGOT_END_OF_OPTIONS,
};

const char *rivet_profile_folder(const rivet_profile *profile, const char *key)
{
    const char *folder = ingot_get_text(profile->manifest, key, key);
    return text_starts_with(folder, "./") ? folder + 2 : folder;
}

static ingot_status read_profiles(translation *self, const char *file, ingot_value **profiles)
{
    const char *text = NULL;
    INGOT_TRY(text_file_read(self->scope, self->request->directory, file, &text));
    if (yaml_parse_value(self->scope, text, place_of_file(file), profiles) != INGOT_OK) {
        credentials_conceal_in_text(self->scope, text);
        return INGOT_FAILED;
    }
    credentials_conceal(self->scope, *profiles);
    return INGOT_OK;
}

static ingot_status choose_profile(translation *self, rivet_profile *profile, ingot_value **chosen)
{
    ingot_scope *scope = self->scope;
    const char *path = rivet_profile_folder(profile, "profiles");
    profile->name = self->request->target != NULL ? self->request->target : "default";
    if (file_is_directory(path_join(scope, self->request->directory, path))) {
        return read_profiles(self, ingot_format(scope, "%s/%s.yaml", path, profile->name), chosen);
    }
    ingot_value *profiles = NULL;
    INGOT_TRY(error_locate(scope, read_profiles(self, path, &profiles),
                           ingot_place_of(profile->manifest, "profiles")));
    *chosen = options_entry(profiles, profile->name);
    if (*chosen == NULL) {
        ingot_fail_at(scope, place_of_file(path), "unknown_target", "there is no profile \"%s\"",
                      profile->name);
        const ingot_names names = tree_keys(scope, profiles);
        return ingot_suggest(scope, profile->name, &names);
    }
    return INGOT_OK;
}

/* Rivet's ${NAME} is Ingot's ${ENV:NAME}. */
static void mark_variables(ingot_scope *scope, ingot_value *value)
{
    for (size_t i = 0; i < value->items.count; i++) {
        mark_variables(scope, value->items.items[i]);
    }
    if (value->text != NULL) {
        value->text = tree_replace_text(scope, value->text, "${", "${ENV:");
    }
}

/* Catalogs and engines come as a map by name or as a list, with or without `options`. */
static ingot_status index_by_name(ingot_scope *scope, const ingot_value *given,
                                  ingot_value **by_name)
{
    *by_name = tree_new(scope, INGOT_MAPPING, given->place);
    for (size_t i = 0; i < given->items.count; i++) {
        ingot_value *entry = given->items.items[i];
        const char *name = entry->key != NULL ? entry->key : ingot_get_text(entry, "name", NULL);
        if (name == NULL || ingot_get_text(entry, "type", NULL) == NULL) {
            return ingot_fail_at(scope, entry->place, "missing_key",
                                 "each of \"%s\" needs a name and a \"type\"", given->key);
        }
        if (ingot_get(*by_name, name) != NULL) {
            return ingot_fail_at(scope, entry->place, "duplicate_name",
                                 "two of \"%s\" are named \"%s\"", given->key, name);
        }
        const ingot_value *options = ingot_get(entry, "options");
        for (size_t j = 0;
             options != NULL && options->type == INGOT_MAPPING && j < options->items.count; j++) {
            ingot_put(scope, entry, options->items.items[j]->key, options->items.items[j]);
        }
        ingot_put(scope, entry, "options", NULL);
        ingot_put(scope, entry, "name", NULL);
        ingot_put(scope, *by_name, name, entry);
    }
    return INGOT_OK;
}

static bool is_database(const ingot_value *entry)
{
    return ingot_is(entry, "type", "postgres") || ingot_is(entry, "type", "duckdb");
}

static ingot_status find(translation *self, const ingot_value *entries, const char *noun,
                         const ingot_value *name, const ingot_value **entry)
{
    *entry = ingot_get(entries, name->text);
    if (*entry == NULL) {
        ingot_fail_at(self->scope, name->place, "unknown_connection",
                      "the profile has no %s \"%s\"", noun, name->text);
        const ingot_names names = tree_keys(self->scope, entries);
        return ingot_suggest(self->scope, name->text, &names);
    }
    if (is_database(*entry) || ingot_is(*entry, "type", "filesystem")) {
        return INGOT_OK;
    }
    return translation_refuse(
        self, ingot_place_of(*entry, "type"),
        ingot_format(self->scope, "the %s type \"%s\"", noun, ingot_get_text(*entry, "type", "")),
        "it has postgres and duckdb engines and catalogs, and filesystem catalogs");
}

ingot_status rivet_profile_catalog(translation *self, const rivet_profile *profile,
                                   const ingot_value *name, const ingot_value **catalog)
{
    return find(self, profile->catalogs, "catalog", name, catalog);
}

ingot_status rivet_profile_engine(translation *self, const rivet_profile *profile,
                                  const ingot_value *name, const ingot_value **engine)
{
    *engine = profile->default_engine;
    return name != NULL ? find(self, profile->engines, "engine", name, engine) : INGOT_OK;
}

static ingot_status read_parts(translation *self, ingot_value *chosen, rivet_profile *profile)
{
    mark_variables(self->scope, chosen);
    INGOT_TRY(index_by_name(self->scope, ingot_get(chosen, "catalogs"), &profile->catalogs));
    INGOT_TRY(index_by_name(self->scope, ingot_get(chosen, "engines"), &profile->engines));
    return rivet_profile_engine(self, profile, ingot_get(chosen, "default_engine"),
                                &profile->default_engine);
}

bool rivet_profile_read(translation *self, rivet_profile *profile)
{
    *profile = (rivet_profile){0};
    ingot_value *chosen = NULL;
    return translation_read_yaml(self, "rivet.yaml", &profile->manifest) &&
           translation_screen(self, profile->manifest, "version description",
                              "assertions audits") &&
           translation_check_options(self, manifest_options, "rivet.yaml", profile->manifest) &&
           translation_check(self, choose_profile(self, profile, &chosen)) &&
           translation_check_options(self, profile_options, "a profile", chosen) &&
           translation_check(self, read_parts(self, chosen, profile));
}

/* Whether the engine's own options name a server, which may differ from those of its catalogs. */
static bool has_own_server(const ingot_value *engine, const ingot_value *catalog)
{
    static const char *const keys[] = {"conninfo", "host", "port", "database", "user"};
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        const char *own = ingot_get_text(engine, keys[i], NULL);
        if (own != NULL && !ingot_is(catalog, keys[i], own)) {
            return true;
        }
    }
    return false;
}

/* Finds a catalog of the engine that is a database of the engine's own kind. `preferred` is tried
 * first. */
static const ingot_value *own_catalog(ingot_scope *scope, const rivet_profile *profile,
                                      const ingot_value *engine, const char *preferred)
{
    const ingot_names names = ingot_get_names(scope, engine, "catalogs");
    const ingot_value *first = NULL;
    for (size_t i = 0; i < names.count; i++) {
        const ingot_value *catalog = ingot_get(profile->catalogs, names.items[i]);
        if (ingot_is(catalog, "type", ingot_get_text(engine, "type", "")) &&
            (first == NULL || ingot_equal(catalog->key, preferred))) {
            first = catalog;
        }
    }
    return first;
}

static const char *own_connection(ingot_scope *scope, const ingot_value *engine)
{
    return ingot_format(scope, "%s_engine", engine->key);
}

const char *rivet_engine_connection(ingot_scope *scope, const rivet_profile *profile,
                                    const ingot_value *engine, const char *preferred)
{
    const ingot_value *catalog = own_catalog(scope, profile, engine, preferred);
    if (catalog != NULL && has_own_server(engine, catalog)) {
        catalog = own_catalog(scope, profile, engine, NULL);
    }
    return catalog != NULL && !has_own_server(engine, catalog) ? catalog->key
                                                               : own_connection(scope, engine);
}

const char *rivet_file_connection(ingot_scope *scope, const rivet_profile *profile)
{
    return ingot_is(profile->default_engine, "type", "duckdb")
               ? rivet_engine_connection(scope, profile, profile->default_engine, NULL)
               : "file_reader";
}

static void drop_default(ingot_scope *scope, ingot_value *options, const char *key,
                         const char *fallback)
{
    if (ingot_is(options, key, fallback)) {
        ingot_put(scope, options, key, NULL);
    }
}

/* Turns a catalog's or an engine's options into those of Ingot's adapter of the same name. */
static void add_connection(translation *self, const char *name, ingot_value *options)
{
    ingot_scope *scope = self->scope;
    if (ingot_is(options, "type", "postgres")) {
        tree_rename(options, "database", "dbname");
        tree_rename(options, "conninfo", "url");
        tree_rename(options, "ssl_mode", "sslmode");
        tree_rename(options, "ssl_cert", "sslcert");
        tree_rename(options, "ssl_key", "sslkey");
        tree_rename(options, "ssl_root_cert", "sslrootcert");
    } else if (ingot_is(options, "type", "duckdb")) {
        tree_rename(options, "path", "database");
        tree_put_text(scope, options, "database", ingot_get_text(options, "database", ":memory:"),
                      ingot_place_of(options, "database"));
    } else {
        tree_put_text(scope, options, "format", ingot_get_text(options, "format", "parquet"),
                      ingot_place_of(options, "format"));
        drop_default(scope, options, "csv_delimiter", ",");
        drop_default(scope, options, "csv_header", "true");
        if (ingot_get(options, "csv_header") != NULL) {
            translation_check(self, translation_refuse(self, ingot_place_of(options, "csv_header"),
                                                       "\"csv_header: false\"", NULL));
        }
    }
    /* These keys go into each joint's header instead. */
    ingot_put(scope, options, "schema", NULL);
    ingot_put(scope, options, "read_only", NULL);
    ingot_put(scope, options, "catalogs", NULL);
    translation_screen(self, options, NULL, "csv_delimiter table_map");
    tree_rename(options, "type", "adapter");
    ingot_put(scope, tree_ensure(scope, self->document, "connections", INGOT_MAPPING), name,
              options);
}

static void add_engine(translation *self, const rivet_profile *profile, ingot_value *engine)
{
    ingot_scope *scope = self->scope;
    translation_screen(self, engine,
                       "threads memory_limit temp_directory extensions concurrency_limit "
                       "statement_timeout pool_min_size pool_max_size application_name "
                       "connect_timeout fetch_batch_size",
                       NULL);
    const char *name = own_connection(scope, engine);
    if (!ingot_equal(rivet_engine_connection(scope, profile, engine, NULL), name)) {
        return;
    }
    const ingot_value *inherited =
        ingot_get(engine, "conninfo") == NULL ? own_catalog(scope, profile, engine, NULL) : NULL;
    ingot_value *options = ingot_copy_value(scope, inherited != NULL ? inherited : engine);
    for (size_t i = 0; i < engine->items.count; i++) {
        ingot_put(scope, options, engine->items.items[i]->key, engine->items.items[i]);
    }
    add_connection(self, name, options);
}

void rivet_profile_translate(translation *self, const rivet_profile *profile)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = profile->manifest->place;
    self->document = tree_new(scope, INGOT_MAPPING, place);
    tree_put_text(scope, self->document, "name",
                  ingot_get_text(profile->manifest, "name", path_name(self->request->directory)),
                  place);

    bool has_files = false;
    for (size_t i = 0; i < profile->catalogs->items.count; i++) {
        const ingot_value *catalog = profile->catalogs->items.items[i];
        has_files |= ingot_is(catalog, "type", "filesystem");
        if (is_database(catalog) || ingot_is(catalog, "type", "filesystem")) {
            add_connection(self, catalog->key, ingot_copy_value(scope, catalog));
        }
    }
    for (size_t i = 0; i < profile->engines->items.count; i++) {
        if (is_database(profile->engines->items.items[i])) {
            add_engine(self, profile, profile->engines->items.items[i]);
        }
    }
    if (has_files && !ingot_is(profile->default_engine, "type", "duckdb")) {
        ingot_value *reader = tree_new(scope, INGOT_MAPPING, place);
        tree_put_text(scope, reader, "type", "duckdb", place);
        add_connection(self, rivet_file_connection(scope, profile), reader);
    }
    ingot_value *targets = tree_ensure(scope, self->document, "targets", INGOT_MAPPING);
    tree_put_text(scope, tree_ensure(scope, targets, profile->name, INGOT_MAPPING), "connection",
                  rivet_engine_connection(scope, profile, profile->default_engine, NULL),
                  profile->default_engine->place);
}
