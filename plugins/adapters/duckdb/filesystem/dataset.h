/*
 * A dataset: the folder <path>/<schema>/<table> of one destination.
 *
 * Beside its files it holds a manifest, with the columns' types, the data files that belong to it
 * and Ingot's records. All change in one exchange, so rows and state change together, in every
 * partition at once.
 */
#pragma once

#include <ingot/relation.h>

/* Under the connection's path: Ingot's own files. No schema's folder starts with a dot. */
#define DATASET_PRIVATE_FOLDER ".ingot"

/* Its datasets stand directly under the connection's path. */
#define DATASET_DEFAULT_SCHEMA "main"

/* Where a data file came from. Readers take the rows of each, and so does Ingot. */
typedef enum {
    DATASET_WRITTEN, /* by Ingot */
    DATASET_FOUND,   /* it was there first, so the host has judged whether its rows may go */
    DATASET_STRAY,   /* another program has since added or changed it */
} dataset_origin;

typedef struct dataset_file {
    const char *name;     /* its path in the dataset */
    const char *location; /* where it is now */
    int64_t bytes;
    dataset_origin origin;
} dataset_file;

typedef INGOT_LIST(dataset_file) dataset_files;

typedef struct dataset {
    ingot_scope *scope;
    const char *root;
    const ingot_relation *relation;
    const char *folder;
    const char *format;    /* also the ending of its files */
    ingot_columns columns; /* empty if no manifest says */
    bool is_untyped;       /* they were read off another program's files, as text or JSON */
    ingot_names partition_by;
    ingot_value *records; /* from kind to document */
    dataset_files parts;
    ingot_names removed; /* the parts that were in the folder, and are to go */
    ingot_names others;  /* files that hold no rows, and are kept as they are */
    bool has_manifest;
    ingot_map *listed; /* the manifest's files by name; NULL if it has no list */
    bool changed;
} dataset;

/* Reads the manifest alone. `format` is that of a folder without one. */
ingot_status dataset_open(ingot_scope *scope, const char *root, const ingot_relation *named,
                          const char *format, dataset **opened);
ingot_status dataset_list_files(dataset *self);

/* Marks as DATASET_STRAY the files that have appeared since `earlier`, the same folder, was
 * listed. */
void dataset_mark_newcomers(dataset *self, const dataset *earlier);

/* Every dataset under `root` that has a manifest, opened. */
typedef INGOT_LIST(dataset *) datasets;
ingot_status dataset_open_all(ingot_scope *scope, const char *root, datasets *all);

static inline bool dataset_exists(const dataset *self)
{
    return self->columns.count > 0 || self->parts.count > 0;
}

/* Records that these parts are to be removed, and fails if one is DATASET_STRAY. If their rows are
 * `copied` to new files, each must be one that Ingot wrote. The caller takes them out of
 * `parts`. */
ingot_status dataset_remove_parts(dataset *self, const dataset_files *parts, bool copied);

/* Fails if a file of the new format is in the folder already. */
ingot_status dataset_set_format(dataset *self, const char *format);

/* Adds the files under `folder` to the list of parts, each named with the lowest free number in its
 * partition. No file moves until dataset_save. */
ingot_status dataset_add_parts(dataset *self, const char *folder);

/* Changes the folder on disk to match `self`. `workspace` is a folder of the same file system. */
ingot_status dataset_save(const dataset *self, const char *workspace);
