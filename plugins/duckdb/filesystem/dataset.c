#include "dataset.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tree.h"
#include "types.h"

#define MANIFEST ".ingot.manifest"

/* A name as one step of a path, which can be neither hidden nor a way out. */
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
        const dataset_file file = {names.items[i],
                                   ingot_format(scope, "%s/%s", self->folder, names.items[i])};
        if (strstr(file.name, "/" MANIFEST) != NULL) {
            return refuse_nesting(self, self->folder);
        }
        if (holds_rows(self, file.name)) {
            INGOT_PUSH(scope, self->parts, file);
        } else if (!ingot_equal(file.name, MANIFEST)) {
            INGOT_PUSH(scope, self->others, file);
        }
    }
    return INGOT_OK;
}

/* Changing */

/* Numbers start again with a replacement, so a reader that has listed the old files can still open
 * each of them by name. */
ingot_status dataset_add_parts(dataset *self, const char *folder)
{
    ingot_scope *scope = self->scope;
    ingot_map *taken = ingot_new_map(scope);
    ingot_names written = {0};

    for (size_t i = 0; i < self->parts.count; i++) {
        ingot_map_put(scope, taken, self->parts.items[i].name, self);
    }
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
        INGOT_TRY(tree_sync(scope, part.location));
        ingot_map_put(scope, taken, part.name, self);
        INGOT_PUSH(scope, self->parts, part);
    }
    return INGOT_OK;
}

static ingot_status link_files(ingot_scope *scope, const dataset_files *files, const char *next)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *path = ingot_format(scope, "%s/%s", next, files->items[i].name);
        INGOT_TRY(tree_make_folders(scope, tree_parent(scope, path)));
        if (link(files->items[i].location, path) != 0) {
            return tree_fail(scope, "make a hard link to", files->items[i].location);
        }
    }
    return INGOT_OK;
}

static ingot_status sync_folders(ingot_scope *scope, const char *folder)
{
    ingot_names names = {0};
    struct stat status;

    if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return INGOT_OK;
    }
    INGOT_TRY(tree_entries(scope, folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        INGOT_TRY(sync_folders(scope, ingot_format(scope, "%s/%s", folder, names.items[i])));
    }
    return tree_sync(scope, folder);
}

static ingot_status lay_out(const dataset *self, const char *next)
{
    ingot_scope *scope = self->scope;

    INGOT_TRY(tree_make_folders(scope, next));
    INGOT_TRY(link_files(scope, &self->parts, next));
    INGOT_TRY(link_files(scope, &self->others, next));
    if (self->columns.count > 0 || self->records->items.count > 0) {
        INGOT_TRY(write_manifest(self, ingot_format(scope, "%s/" MANIFEST, next)));
    }
    return sync_folders(scope, next);
}

static ingot_status sync_if_readable(ingot_scope *scope, const char *folder)
{
    return access(folder, R_OK) == 0 ? tree_sync(scope, folder) : INGOT_OK;
}

static ingot_status exchange(ingot_scope *scope, const char *next, const char *folder)
{
    struct stat present;
    const bool exists = lstat(folder, &present) == 0;

    if (exists && !S_ISDIR(present.st_mode)) {
        ingot_fail(scope, "file_error", "\"%s\" is a file or a link, and not a folder", folder);
        return ingot_hint(scope, "move it away, or give the sink another `table`");
    }
    if (exists) {
        chmod(next, present.st_mode & ALLPERMS);
    }
    INGOT_TRY(tree_make_folders(scope, tree_parent(scope, folder)));
    if (renameat2(AT_FDCWD, next, AT_FDCWD, folder, exists ? RENAME_EXCHANGE : 0) != 0) {
        const bool unsupported = errno == EINVAL || errno == ENOSYS || errno == EXDEV;
        tree_fail(scope, "replace", folder);
        return unsupported ? ingot_hint(scope, "keep the connection's whole `path` on one file "
                                               "system that can exchange folders; NFS cannot")
                           : INGOT_FAILED;
    }
    rmdir(folder); /* if nothing is left in it */
    INGOT_TRY(tree_sync(scope, tree_parent(scope, folder)));
    /* The schema's folder may be as new as the table's. */
    return exists ? INGOT_OK
                  : sync_if_readable(scope, tree_parent(scope, tree_parent(scope, folder)));
}

ingot_status dataset_save(const dataset *self, const char *workspace)
{
    const char *next = ingot_format(self->scope, "%s/next", workspace);

    ingot_status status = lay_out(self, next);
    if (status == INGOT_OK) {
        status = exchange(self->scope, next, self->folder);
    }
    tree_remove(next);
    return status;
}
