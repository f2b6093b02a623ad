#include "formats/rivet/tables.h"

#include "base/file.h"
#include "base/text.h"

/* Marks a catalog whose `format` the profile does not give. */
#define FORMAT_WAS_FOUND "format_was_found"

static const struct {
    const char *name;
    const char *endings;
} file_formats[] = {
    {"parquet", ".parquet .pq"},
    {"csv", ".csv .tsv"},
    {"json", ".json .jsonl .ndjson"},
};

/* An option of a catalog, with the environment's values in it. */
static ingot_status read_option(translation *self, const ingot_value *catalog, const char *key,
                                const char **text)
{
    ingot_value *value = ingot_copy_value(self->scope, ingot_get(catalog, key));
    if (!substitution_apply(self->project->substitution, value, self->found)) {
        return INGOT_FAILED;
    }
    *text = value != NULL && value->text != NULL ? value->text : *text;
    return INGOT_OK;
}

static const char *table_of(const joint *subject)
{
    return ingot_get_text(subject->fields, "table", subject->name);
}

/* The format that most files of a folder have; NULL if it has none. */
static const char *commonest_format(translation *self, const char *folder, bool recursive)
{
    const char *root = self->request->directory;
    const char *commonest = NULL;
    size_t most = 0;
    const bool is_folder = file_is_directory(path_join(self->scope, root, folder));
    for (size_t i = 0; is_folder && i < INGOT_COUNT(file_formats); i++) {
        ingot_names files = {0};
        translation_check(
            self, file_list(self->scope, root, folder, file_formats[i].endings, recursive, &files));
        commonest = files.count > most ? file_formats[i].name : commonest;
        most = files.count > most ? files.count : most;
    }
    return commonest;
}

/* Rivet infers the format from the files in the catalog's folder. Here the sinks' own files count
 * first, so that a new file beside them does not change their format. */
static const char *find_format(translation *self, const ingot_value *catalog,
                               const joint_set *joints)
{
    const char *folder = NULL;
    const char *found = NULL;
    for (size_t i = 0; i < joints->all.count && found == NULL; i++) {
        const joint *sink = joints->all.items[i];
        if (joint_is_written(sink) && ingot_is(sink->fields, "catalog", catalog->key) &&
            read_option(self, catalog, "path", &folder) == INGOT_OK && folder != NULL) {
            const char *table = path_stem(self->scope, table_of(sink));
            found = commonest_format(self, path_join(self->scope, folder, table), true);
        }
    }
    return found != NULL || folder == NULL ? found : commonest_format(self, folder, false);
}

void rivet_tables_choose_formats(translation *self, const rivet_profile *profile,
                                 const joint_set *joints)
{
    for (size_t i = 0; i < self->project->connections.count; i++) {
        const connection_definition *connection = self->project->connections.items[i];
        ingot_value *catalog = options_entry(profile->catalogs, connection->name);
        if (!ingot_is(catalog, "type", "filesystem") || ingot_get(catalog, "format") != NULL) {
            continue;
        }
        const char *found = find_format(self, catalog, joints);
        ingot_put(self->scope, catalog, FORMAT_WAS_FOUND, ingot_new_boolean(self->scope, true));
        /* The last is what `import` writes out. */
        ingot_value *holders[] = {
            catalog, connection->options,
            options_entry(options_entry(self->document, "connections"), connection->name)};
        for (size_t j = 0; found != NULL && j < INGOT_COUNT(holders); j++) {
            tree_put_text(self->scope, holders[j], "format", found, catalog->place);
        }
    }
}

/* A table of a filesystem catalog is a file, which may be named without its extension. */
static ingot_status name_file(translation *self, const joint *source, ingot_value *header)
{
    static const char *const extensions[] = {"",      ".parquet", ".csv",   ".tsv",
                                             ".json", ".jsonl",   ".ndjson"};
    ingot_scope *scope = self->scope;
    const ingot_place place = ingot_place_of(source->fields, "table");
    const char *folder = "";
    const char *file_format = "parquet";
    INGOT_TRY(read_option(self, source->catalog, "path", &folder));
    INGOT_TRY(read_option(self, source->catalog, "format", &file_format));
    const char *path = path_join(scope, folder, table_of(source));
    for (size_t i = 0; i < INGOT_COUNT(extensions); i++) {
        const char *candidate = ingot_format(scope, "%s%s", path, extensions[i]);
        if (translation_has_file(self, candidate)) {
            path = candidate;
            break;
        }
    }
    tree_put_text(scope, header, "path", path, place);
    if (strchr(path_name(path), '.') == NULL) {
        const char *own = commonest_format(self, path, false);
        tree_put_text(scope, header, "format", own != NULL ? own : file_format, place);
    }
    return INGOT_OK;
}

/* Rivet's sink is one file, and Ingot's is a folder. If the file stayed beside the folder, the
 * sink's readers would miss the old rows, and the file's readers the new ones. */
static ingot_status refuse_single_file(translation *self, const joint *sink, const char *root,
                                       const char *folder, const char *file_format)
{
    ingot_scope *scope = self->scope;
    const char *usual = ingot_get_boolean(sink->catalog, FORMAT_WAS_FOUND, false)
                            ? commonest_format(self, root, false)
                            : NULL;
    const char *rivets = usual != NULL ? usual : file_format;
    const char *file = ingot_format(scope, "%s.%s", folder, rivets);
    if (!translation_has_file(self, file)) {
        /* Rivet adds the ending even to a name that has it. */
        file = ingot_format(scope, "%s.%s", path_join(scope, root, table_of(sink)), rivets);
    }
    if (!translation_has_file(self, file)) {
        return INGOT_OK;
    }
    joint_fail(scope, sink, "table",
               ingot_format(scope, "would leave the rows of \"%s\" behind", file));
    ingot_detail(scope, "Rivet writes a sink as one file, and Ingot as a folder of files");
    const char *first = ingot_equal(rivets, file_format)
                            ? ""
                            : ingot_format(scope,
                                           "put the file aside, and build once with the catalog's "
                                           "`format: %s`; then ",
                                           rivets);
    return ingot_hint(scope,
                      "%smove the file into the folder \"%s\", and have its readers read all files "
                      "there; or give the sink another `table`",
                      first, folder);
}

static ingot_status name_folder(translation *self, const joint *sink, ingot_value *header)
{
    ingot_scope *scope = self->scope;
    const char *root = "";
    const char *file_format = "parquet";
    INGOT_TRY(read_option(self, sink->catalog, "path", &root));
    INGOT_TRY(read_option(self, sink->catalog, "format", &file_format));
    const char *table = table_of(sink);
    const char *dot = strchr(table, '.');
    if (dot != NULL && !ingot_equal(dot + 1, file_format)) {
        joint_fail(scope, sink, "table", "names a file that is not in its catalog's format");
        return ingot_hint(scope, "leave the extension out, and set the catalog's \"format\"");
    }
    const char *name = path_name(root);
    if (strchr(name + (name[0] == '.'), '.') != NULL &&
        !file_is_directory(path_join(scope, self->request->directory, root))) {
        joint_fail(scope, sink, "catalog", "writes to a catalog whose path is one file");
        return ingot_hint(scope, "Ingot writes a folder for each sink: make the path a folder");
    }
    const char *stem = dot != NULL ? path_stem(scope, table) : table;
    INGOT_TRY(refuse_single_file(self, sink, root, path_join(scope, root, stem), file_format));
    tree_put_text(scope, header, "table", stem, ingot_place_of(sink->fields, "table"));
    return INGOT_OK;
}

ingot_status rivet_table_name(translation *self, const joint *subject, ingot_value *header)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = ingot_place_of(subject->fields, "table");
    const char *schema = NULL;
    INGOT_TRY(read_option(self, subject->catalog, "schema", &schema));
    if (ingot_is(subject->catalog, "type", "filesystem")) {
        if (!joint_is_written(subject)) {
            return name_file(self, subject, header);
        }
        tree_put_text(scope, header, "schema", schema, place);
        return name_folder(self, subject, header);
    }
    const char *table = table_of(subject);
    const char *dot = strchr(table, '.');
    if (dot != NULL) {
        if (strchr(dot + 1, '.') != NULL) {
            return joint_fail(scope, subject, "table", "must name table or schema.table");
        }
        schema = ingot_copy_bytes(scope, table, (size_t)(dot - table));
        table = dot + 1;
    }
    tree_put_text(scope, header, "schema", schema, place);
    tree_put_text(scope, header, "table", table, place);
    return INGOT_OK;
}
