#include "filesystem/dataset.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/types.h"
#include "filesystem/exchange.h"

#define MANIFEST ".ingot.manifest"

/* Encodes a name as one component of a path, so that it is not hidden and cannot leave the
 * folder. */
static const char *folder_name(ingot_scope *scope, const char *name)
{
    ingot_buffer encoded = ingot_new_buffer(scope);
    for (const char *next = name; *next != '\0'; next++) {
        const bool plain =
            *next != '/' && *next != '\\' && *next != '%' && (*next != '.' || next > name);
        ingot_append_format(&encoded, plain ? "%c" : "%%%02X", *next);
    }
    return encoded.text;
}

/* The manifest */

static ingot_map *read_file_list(ingot_scope *scope, const ingot_value *files)
{
    ingot_map *listed = ingot_new_map(scope);
    for (size_t i = 0; i < files->items.count; i++) {
        const ingot_value *entry = files->items.items[i];
        dataset_file *file = INGOT_NEW(scope, dataset_file);
        file->bytes = ingot_get_integer(entry, "bytes", -1);
        file->origin = ingot_get_boolean(entry, "found", false) ? DATASET_FOUND : DATASET_WRITTEN;
        ingot_map_put(scope, listed, ingot_get_text(entry, "name", ""), file);
    }
    return listed;
}

static ingot_value *write_file_list(ingot_scope *scope, const dataset_files *parts)
{
    ingot_value *files = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < parts->count; i++) {
        const dataset_file part = parts->items[i];
        if (part.origin == DATASET_STRAY) {
            continue;
        }
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "name", part.name);
        ingot_put(scope, entry, "bytes", ingot_new_integer(scope, part.bytes));
        if (part.origin == DATASET_FOUND) {
            ingot_put(scope, entry, "found", ingot_new_boolean(scope, true));
        }
        INGOT_PUSH(scope, files->items, entry);
    }
    return files;
}

static ingot_status read_manifest(dataset *self)
{
    ingot_scope *scope = self->scope;
    const char *path = ingot_format(scope, "%s/" MANIFEST, self->folder);
    const char *text = NULL;
    ingot_value *manifest = NULL;

    self->records = ingot_new_value(scope, INGOT_MAPPING);
    INGOT_TRY(tree_read(scope, path, &text));
    if (text == NULL) {
        return INGOT_OK;
    }
    if (ingot_from_json(scope, text, &manifest) != INGOT_OK ||
        ingot_get(manifest, "records") == NULL || ingot_get(manifest, "columns") == NULL) {
        ingot_fail(scope, "invalid_state", "\"%s\" is damaged", path);
        return ingot_hint(scope, "restore it, or delete it to have the files read as they are");
    }
    const ingot_values columns = ingot_get(manifest, "columns")->items;
    for (size_t i = 0; i < columns.count; i++) {
        INGOT_PUSH(scope, self->columns,
                   duckdb_new_column(scope, ingot_get_text(columns.items[i], "name", ""),
                                     ingot_get_text(columns.items[i], "type", "VARCHAR")));
    }
    if (self->relation == NULL) {
        self->relation = ingot_new_relation(scope, ingot_get_text(manifest, "schema", ""),
                                            ingot_get_text(manifest, "name", ""));
    }
    self->format = ingot_get_text(manifest, "format", self->format);
    self->partition_by = ingot_get_names(scope, manifest, "partition_by");
    self->records = ingot_copy_value(scope, ingot_get(manifest, "records"));
    self->has_manifest = true;
    if (ingot_get(manifest, "files") != NULL) {
        self->listed = read_file_list(scope, ingot_get(manifest, "files"));
    }
    return INGOT_OK;
}

static ingot_status write_manifest(const dataset *self, const char *path)
{
    ingot_scope *scope = self->scope;
    ingot_value *manifest = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *columns = ingot_new_value(scope, INGOT_SEQUENCE);

    for (size_t i = 0; i < self->columns.count; i++) {
        ingot_value *column = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, column, "name", self->columns.items[i]->name);
        ingot_put_text(scope, column, "type", self->columns.items[i]->type);
        INGOT_PUSH(scope, columns->items, column);
    }
    ingot_put_text(scope, manifest, "schema", self->relation->schema);
    ingot_put_text(scope, manifest, "name", self->relation->name);
    ingot_put_text(scope, manifest, "format", self->format);
    ingot_put(scope, manifest, "columns", columns);
    ingot_put(scope, manifest, "partition_by", ingot_new_names(scope, &self->partition_by));
    ingot_put(scope, manifest, "files", write_file_list(scope, &self->parts));
    ingot_put(scope, manifest, "records", self->records);
    return tree_write(scope, path, ingot_format(scope, "%s\n", ingot_to_json(scope, manifest)));
}

/* Reading */

static const char *find_folder(ingot_scope *scope, const char *root, const ingot_relation *named)
{
    /* The records about the store itself are those of a destination without a name. */
    if (*named->name == '\0') {
        return ingot_format(scope, "%s/" DATASET_PRIVATE_FOLDER "/store", root);
    }
    if (!ingot_equal(named->schema, DATASET_DEFAULT_SCHEMA)) {
        root = ingot_format(scope, "%s/%s", root, folder_name(scope, named->schema));
    }
    return ingot_format(scope, "%s/%s", root, folder_name(scope, named->name));
}

ingot_status dataset_open(ingot_scope *scope, const char *root, const ingot_relation *named,
                          const char *format, dataset **opened)
{
    dataset *self = *opened = INGOT_NEW(scope, dataset);

    self->scope = scope;
    self->root = root;
    self->relation = ingot_new_relation(scope, named->schema, named->name);
    self->format = format;
    self->folder = find_folder(scope, root, named);
    return read_manifest(self);
}

static ingot_status open_below(ingot_scope *scope, const char *folder, int levels, datasets *all)
{
    ingot_names names = {0};

    INGOT_TRY(tree_entries(scope, folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        dataset *found = INGOT_NEW(scope, dataset);
        found->scope = scope;
        found->folder = ingot_format(scope, "%s/%s", folder, names.items[i]);
        if (access(found->folder, R_OK | X_OK) != 0) {
            continue; /* a file, or a folder such as lost+found */
        }
        INGOT_TRY(read_manifest(found));
        if (found->relation != NULL) {
            INGOT_PUSH(scope, *all, found);
        } else if (levels > 1) {
            INGOT_TRY(open_below(scope, found->folder, levels - 1, all));
        }
    }
    return INGOT_OK;
}

ingot_status dataset_open_all(ingot_scope *scope, const char *root, datasets *all)
{
    return open_below(scope, root, 2, all);
}

/* A table of the default schema may have the name of another schema, whose files it would take for
 * its own. */
static ingot_status refuse_nesting(const dataset *self, const char *outer)
{
    ingot_fail(self->scope, "invalid_destination",
               "\"%s\" cannot be the folder of one table and hold that of another", outer);
    return ingot_hint(self->scope, "give the sink another `table` or `schema`");
}

static bool holds_rows(const dataset *self, const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending != NULL && ingot_equal(ending + 1, self->format) && *name != '.' &&
           strstr(name, "/.") == NULL;
}

static int64_t size_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_size : -1;
}

static dataset_origin find_origin(const dataset *self, dataset_file file)
{
    if (!self->has_manifest) {
        return DATASET_FOUND;
    }
    if (self->listed == NULL) {
        /* Version 0.1.0 listed no files, so its own are known by their names. */
        const char *pattern =
            ingot_format(self->scope, "?(*/)part-[0-9][0-9][0-9][0-9]+([0-9]).%s", self->format);
        return fnmatch(pattern, file.name, FNM_EXTMATCH) == 0 ? DATASET_WRITTEN : DATASET_STRAY;
    }
    const dataset_file *listed = ingot_map_get(self->scope, self->listed, file.name);
    return listed != NULL && listed->bytes == file.bytes ? listed->origin : DATASET_STRAY;
}

ingot_status dataset_list_files(dataset *self)
{
    ingot_scope *scope = self->scope;
    ingot_names names = {0};

    const char *parent = tree_parent(scope, self->folder);
    if (access(ingot_format(scope, "%s/" MANIFEST, parent), F_OK) == 0) {
        return refuse_nesting(self, parent);
    }
    INGOT_TRY(tree_files(scope, self->folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        dataset_file file = {names.items[i],
                             ingot_format(scope, "%s/%s", self->folder, names.items[i])};
        if (strstr(file.name, "/" MANIFEST) != NULL) {
            return refuse_nesting(self, self->folder);
        }
        if (holds_rows(self, file.name)) {
            file.bytes = size_of(file.location);
            file.origin = find_origin(self, file);
            INGOT_PUSH(scope, self->parts, file);
        } else if (!ingot_equal(file.name, MANIFEST)) {
            INGOT_PUSH(scope, self->others, file.name);
        }
    }
    return INGOT_OK;
}

static ingot_map *map_names(ingot_scope *scope, const dataset_files *files)
{
    ingot_map *names = ingot_new_map(scope);
    for (size_t i = 0; i < files->count; i++) {
        ingot_map_put(scope, names, files->items[i].name, names);
    }
    return names;
}

void dataset_mark_newcomers(dataset *self, const dataset *earlier)
{
    const ingot_map *seen = map_names(self->scope, &earlier->parts);
    for (size_t i = 0; i < self->parts.count; i++) {
        if (ingot_map_get(self->scope, seen, self->parts.items[i].name) == NULL) {
            self->parts.items[i].origin = DATASET_STRAY;
        }
    }
}

/* Changing */

static ingot_status refuse_foreign(const dataset *self, const char *name, const char *fate)
{
    ingot_fail(self->scope, "foreign_file", "\"%s/%s\" would be %s, and Ingot did not write it",
               self->folder, name, fate);
    return ingot_hint(self->scope, "move it out of the folder of \"%s\", or delete it",
                      ingot_display(self->scope, self->relation));
}

/* A part that the open transaction wrote is still in the workspace. */
static bool is_in_folder(const dataset *self, dataset_file part)
{
    return ingot_equal(part.location, tree_path(self->scope, self->folder, part.name));
}

ingot_status dataset_remove_parts(dataset *self, const dataset_files *parts, bool copied)
{
    for (size_t i = 0; i < parts->count; i++) {
        const dataset_file part = parts->items[i];
        if (part.origin == DATASET_STRAY || (copied && part.origin == DATASET_FOUND)) {
            return refuse_foreign(self, part.name, copied ? "rewritten" : "deleted");
        }
        if (is_in_folder(self, part)) {
            INGOT_PUSH(self->scope, self->removed, part.name);
        }
    }
    return INGOT_OK;
}

ingot_status dataset_set_format(dataset *self, const char *format)
{
    self->format = format;
    for (size_t i = 0; i < self->others.count; i++) {
        if (holds_rows(self, self->others.items[i])) {
            return refuse_foreign(self, self->others.items[i], "read as part of the table");
        }
    }
    return INGOT_OK;
}

/* Numbers start again with a replacement, so a reader that has listed the old files can still open
 * each of them by name. */
ingot_status dataset_add_parts(dataset *self, const char *folder)
{
    ingot_scope *scope = self->scope;
    ingot_map *taken = map_names(scope, &self->parts);
    ingot_names written = {0};

    INGOT_TRY(tree_files(scope, folder, &written));
    for (size_t i = 0; i < written.count; i++) {
        const char *slash = strrchr(written.items[i], '/');
        const int partition = slash != NULL ? (int)(slash + 1 - written.items[i]) : 0;
        dataset_file part = {NULL, ingot_format(scope, "%s/%s", folder, written.items[i])};

        for (int number = 1; part.name == NULL || ingot_map_get(scope, taken, part.name) != NULL;
             number++) {
            part.name = ingot_format(scope, "%.*spart-%05d.%s", partition, written.items[i], number,
                                     self->format);
        }
        part.bytes = size_of(part.location);
        ingot_map_put(scope, taken, part.name, self);
        INGOT_PUSH(scope, self->parts, part);
    }
    return INGOT_OK;
}

ingot_status dataset_save(const dataset *self, const char *workspace)
{
    ingot_scope *scope = self->scope;
    exchange_change change = {.root = self->root,
                              .folder = self->folder,
                              .ending = ingot_format(scope, ".%s", self->format)};

    INGOT_PUSH(scope, change.removed, MANIFEST);
    for (size_t i = 0; i < self->removed.count; i++) {
        INGOT_PUSH(scope, change.removed, self->removed.items[i]);
    }
    for (size_t i = 0; i < self->parts.count; i++) {
        const dataset_file part = self->parts.items[i];
        if (!is_in_folder(self, part)) {
            INGOT_PUSH(scope, change.added, (tree_file){part.name, part.location});
        }
    }
    if (self->columns.count > 0 || self->records->items.count > 0) {
        const tree_file manifest = {MANIFEST, tree_path(scope, workspace, "manifest")};
        unlink(manifest.location); /* it is a link to the manifest that was saved last */
        INGOT_TRY(write_manifest(self, manifest.location));
        INGOT_PUSH(scope, change.added, manifest);
    }
    return exchange_apply(scope, &change, workspace);
}
