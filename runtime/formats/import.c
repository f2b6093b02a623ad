#include "formats/import.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/bundle.h"
#include "formats/printing.h"
#include "project/text_file.h"
#include "sql/header.h"
#include "sql/literal.h"
#include "sql/place.h"

typedef struct importer {
    translation *translation;
    ingot_scope *scope;
    const format *origin;
    const char *destination; /* absolute */
    const char *way_back;    /* from there to the original project */
    bundle files;
} importer;

/* Both are absolute, with no links in them. */
static const char *relative_path(ingot_scope *scope, const char *from, const char *to)
{
    const ingot_names start = text_split(scope, from, '/');
    const ingot_names end = text_split(scope, to, '/');
    size_t shared = 0;
    while (shared < start.count && shared < end.count &&
           ingot_equal(start.items[shared], end.items[shared])) {
        shared++;
    }
    ingot_names steps = {0};
    for (size_t i = shared; i < start.count; i++) {
        INGOT_PUSH(scope, steps, "..");
    }
    for (size_t i = shared; i < end.count; i++) {
        INGOT_PUSH(scope, steps, end.items[i]);
    }
    return ingot_join(scope, &steps, "/");
}

/* Databases and data stay where they are, so paths to them lead back to the original project. */
static void rebase(const importer *self, ingot_value *mapping, const char *key)
{
    const ingot_values paths = tree_items(self->scope, ingot_get(mapping, key));
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i]->text;
        if (path != NULL && !text_starts_with(path, "${") && path[0] != ':') {
            paths.items[i]->text = path_join(self->scope, self->way_back,
                                             text_starts_with(path, "./") ? path + 2 : path);
        }
    }
}

static void rebase_settings(const importer *self, ingot_value *document)
{
    const ingot_value *connections = ingot_get(document, "connections");
    for (size_t i = 0; connections != NULL && i < connections->items.count; i++) {
        rebase(self, connections->items.items[i], "database");
        rebase(self, connections->items.items[i], "path");
    }
    ingot_value *settings = options_entry(document, "settings");
    rebase(self, settings, "secrets_dir");
    rebase(self, settings, "plugin_paths");
    if (strchr(ingot_get_text(settings, "python", ""), '/') != NULL) {
        rebase(self, settings, "python");
    }
}

/* Takes the passwords out of a table, and returns them in tables of the same names, or NULL. */
static ingot_value *take_passwords(ingot_scope *scope, ingot_value *table)
{
    ingot_value *taken = ingot_new_value(scope, INGOT_MAPPING);
    ingot_values kept = {0};
    for (size_t i = 0; i < table->items.count; i++) {
        ingot_value *entry = table->items.items[i];
        if (entry->type == INGOT_MAPPING) {
            ingot_put(scope, taken, entry->key, take_passwords(scope, entry));
        }
        if (table->key != NULL && literal_is_scalar(entry) &&
            ingot_redact(scope, entry->text) != entry->text) {
            ingot_put(scope, taken, entry->key, entry);
        } else {
            INGOT_PUSH(scope, kept, entry);
        }
    }
    table->items = kept;
    return taken->items.count > 0 ? taken : NULL;
}

static void add_text(importer *self, const char *path, const char *text)
{
    INGOT_PUSH(self->scope, self->files, (bundled_file){.path = path, .text = text});
}

static void add_settings(importer *self)
{
    ingot_scope *scope = self->scope;
    ingot_value *document = self->translation->document;
    rebase_settings(self, document);
    rebase_settings(self, self->translation->local);
    ingot_value *local = ingot_new_value(scope, INGOT_MAPPING);
    project_overlay(scope, local, take_passwords(scope, document));
    project_overlay(scope, local, self->translation->local);

    add_text(self, PROJECT_FILE, print_toml(scope, document));
    if (local->items.count > 0) {
        INGOT_PUSH(
            scope, self->files,
            (bundled_file){LOCAL_PROJECT_FILE, print_toml(scope, local), .is_private = true});
    }
    if (!file_exists(path_join(scope, self->destination, ".gitignore"))) {
        add_text(self, ".gitignore", LOCAL_PROJECT_FILE "\n.ingot/\ntarget/\n");
    }
}

/* A header in memory has had its variables substituted, except in its SQL. It is escaped so that
 * reading it back does not substitute again. */
static void escape_substitutions(ingot_scope *scope, ingot_value *value)
{
    for (size_t i = 0; i < value->items.count; i++) {
        escape_substitutions(scope, value->items.items[i]);
    }
    if (value->type == INGOT_TEXT && !ingot_equal(value->key, "expression")) {
        value->text = tree_replace_text(scope, value->text, "${", "$${");
    }
}

static void add_source(importer *self, const definition *source, ingot_buffer *sources)
{
    ingot_value *entry = ingot_new_value(self->scope, INGOT_MAPPING);
    ingot_put_text(self->scope, entry, "name", source->name);
    project_overlay(self->scope, entry, source->header);
    rebase(self, entry, "path");
    ingot_put_text(self->scope, entry, "expression", source->body);
    print_yaml_item(sources, entry);
}

static ingot_status add_definitions(importer *self)
{
    static const char *const folders[] = {[DEFINITION_MODEL] = "models",
                                          [DEFINITION_GENERIC_AUDIT] = "audits/generic",
                                          [DEFINITION_SINGULAR_AUDIT] = "audits/singular"};
    ingot_scope *scope = self->scope;
    ingot_buffer sources = ingot_new_buffer(scope);
    for (size_t i = 0; i < self->translation->made.count; i++) {
        const definition *made = self->translation->made.items[i];
        escape_substitutions(scope, made->header);
        if (made->kind == DEFINITION_SOURCE) {
            add_source(self, made, &sources);
            continue;
        }
        if (strchr(made->name, '/') != NULL || strchr(".#~", made->name[0]) != NULL) {
            ingot_fail_at(scope, made->place, "invalid_name", "\"%s\" cannot name a file",
                          made->name);
            return ingot_hint(scope, "rename it to letters, digits and underscores");
        }
        const char *header =
            print_header(scope, made->kind == DEFINITION_MODEL ? "MODEL" : "AUDIT", made->header);
        add_text(self, ingot_format(scope, "%s/%s.sql", folders[made->kind], made->name),
                 ingot_format(scope, "%s\n%s\n", header, made->body));
    }
    if (sources.length > 0) {
        add_text(self, "sources/imported.yml", ingot_format(scope, "sources:\n%s", sources.text));
    }
    return INGOT_OK;
}

/* A model keeps its text, unless its header has keys that only the other tool takes. */
static ingot_status add_copy(importer *self, const char *path)
{
    ingot_scope *scope = self->scope;
    const char *root = self->translation->request->directory;
    bundled_file file = {.path = path, .source = path_join(scope, root, path)};
    if (ingot_contains(&self->translation->project->macro_files, path) &&
        !text_starts_with(path, "macros/")) {
        file.path = path_join(scope, "macros", tree_replace_text(scope, path, "/", "_"));
    }
    if (self->origin->adapt_header != NULL && text_starts_with(path, "models/") &&
        text_ends_with(text_lower(scope, path), ".sql")) {
        const char *text = NULL;
        sql_file model;
        INGOT_TRY(text_file_read(scope, root, path, &text));
        INGOT_TRY(header_parse(scope, text, place_of_file(path), "MODEL", &model));
        const char *before = ingot_to_json(scope, model.header);
        self->origin->adapt_header(self->translation, model.header);
        if (!ingot_equal(ingot_to_json(scope, model.header), before)) {
            file.text = ingot_format(scope, "%s%s", print_header(scope, "MODEL", model.header),
                                     model.body + (model.body[0] == '\n'));
        }
    }
    INGOT_PUSH(scope, self->files, file);
    return INGOT_OK;
}

/* Besides Ingot's own folders, the import copies the modules and data files that the models may
 * use, if the project is laid out as Ingot's are. */
static bool is_copied(const importer *self, const char *path)
{
    ingot_scope *scope = self->scope;
    const char *top = ingot_copy_bytes(scope, path, strcspn(path, "/"));
    const ingot_names own = text_split(
        scope, "models sources seeds audits functions macros materializations loaders", ' ');
    const char *full = path_join(scope, self->translation->request->directory, path);
    if (text_starts_with(full, ingot_format(scope, "%s/", self->destination)) &&
        strlen(self->destination) > strlen(self->translation->request->directory)) {
        return false;
    }
    if (ingot_contains(&own, top)) {
        return !ingot_contains(&self->translation->left_out, path);
    }
    const char *secrets = ingot_get_text(
        ingot_get(self->translation->project->document, "settings"), "secrets_dir", "");
    return self->origin->uses_own_folders && !ingot_equal(top, "target") &&
           !ingot_equal(top, "tests") && strstr(secrets, top) == NULL &&
           !translation_has_file(self->translation, path_join(scope, top, "pyvenv.cfg")) &&
           !translation_has_file(self->translation, path_join(scope, top, PROJECT_FILE));
}

static ingot_status add_own_files(importer *self)
{
    ingot_names paths = {0};
    const char *root = self->translation->request->directory;
    INGOT_TRY(file_list(self->scope, root, "", ".sql .py .yml .yaml .json .csv .tsv .parquet", true,
                        &paths));
    for (size_t i = 0; i < paths.count; i++) {
        INGOT_TRY(is_copied(self, paths.items[i]) ? add_copy(self, paths.items[i]) : INGOT_OK);
    }
    return INGOT_OK;
}

ingot_status import_write(translation *self, const format *origin, bool has_own_folders,
                          const char *destination, ingot_names *written)
{
    ingot_scope *scope = self->scope;
    INGOT_TRY(file_make_directories(scope, destination));
    char *resolved = realpath(destination, NULL);
    importer job = {self, scope, origin,
                    ingot_copy(scope, resolved != NULL ? resolved : destination)};
    free(resolved);
    job.way_back = relative_path(scope, job.destination, self->request->directory);
    if (job.way_back[0] == '\0') {
        ingot_fail(scope, "usage", "\"%s\" is the %s project itself", destination, origin->tool);
        return ingot_hint(scope, "choose a new or empty folder");
    }
    add_settings(&job);
    INGOT_TRY(add_definitions(&job));
    INGOT_TRY(has_own_folders ? add_own_files(&job) : INGOT_OK);
    INGOT_TRY(bundle_write(scope, &job.files, destination));
    for (size_t i = 0; i < job.files.count; i++) {
        INGOT_PUSH(scope, *written, job.files.items[i].path);
    }
    return INGOT_OK;
}
