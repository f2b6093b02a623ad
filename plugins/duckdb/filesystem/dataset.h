/*
 * A dataset: the folder <path>/<schema>/<table> of one destination.
 *
 * Beside its files it holds a manifest, with the columns' types and Ingot's records. A change is
 * laid out in a new folder, with hard links to the files that stay, and the two folders are then
 * exchanged in one rename. So rows and state change together, in every partition at once.
 */
#ifndef FILESYSTEM_DATASET_H
#define FILESYSTEM_DATASET_H

#include <ingot/relation.h>

/* Under the connection's path: Ingot's own files. No schema's folder starts with a dot. */
#define DATASET_PRIVATE_FOLDER ".ingot"

/* Its datasets stand directly under the connection's path. */
#define DATASET_DEFAULT_SCHEMA "main"

typedef struct dataset_file {
    const char *name;     /* its path in the dataset */
    const char *location; /* where it is now */
} dataset_file;

typedef INGOT_LIST(dataset_file) dataset_files;

typedef struct dataset {
    ingot_scope *scope;
    const ingot_relation *relation;
    const char *folder;
    const char *format;    /* also the ending of its files */
    ingot_columns columns; /* empty if no manifest says */
    ingot_names partition_by;
    ingot_value *records; /* from kind to document */
    dataset_files parts;
    dataset_files others; /* files that hold no rows, and are kept as they are */
    bool changed;
} dataset;

/* Reads the manifest alone. `format` is that of a folder without one. */
ingot_status dataset_open(ingot_scope *scope, const char *root, const ingot_relation *named,
                          const char *format, dataset **opened);
ingot_status dataset_list_files(dataset *self);

/* Every dataset under `root` that has a manifest, opened. */
typedef INGOT_LIST(dataset *) datasets;
ingot_status dataset_open_all(ingot_scope *scope, const char *root, datasets *all);

static inline bool dataset_exists(const dataset *self)
{
    return self->columns.count > 0 || self->parts.count > 0;
}

/* Takes in the files under `folder`, each under the next free number of its partition. */
ingot_status dataset_add_parts(dataset *self, const char *folder);

/* Makes the folder what `self` says. `workspace` is a folder of the same file system. */
ingot_status dataset_save(const dataset *self, const char *workspace);

#endif
