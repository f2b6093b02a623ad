/* Folders and files on disk. No function follows a symbolic link inside a tree. */
#pragma once

#include <ingot/toolkit.h>

typedef struct tree_file {
    const char *name;     /* its path in a tree */
    const char *location; /* where it is now */
} tree_file;

typedef INGOT_LIST(tree_file) tree_file_list;

/* Fails with `errno`'s reason, as "cannot <verb> <path>". */
ingot_status tree_fail(ingot_scope *scope, const char *verb, const char *path);

const char *tree_parent(ingot_scope *scope, const char *path);
/* Either part may be empty. */
const char *tree_path(ingot_scope *scope, const char *folder, const char *name);
bool tree_is_folder(const char *path);

/* The names in a folder, sorted. One that is missing, or is a file, has none. */
ingot_status tree_entries(ingot_scope *scope, const char *folder, ingot_names *names);
/* The paths, from `folder`, of all files below it. */
ingot_status tree_files(ingot_scope *scope, const char *folder, ingot_names *paths);

ingot_status tree_make_folders(ingot_scope *scope, const char *folder);
/* Lets the folder's owner, if that is this process, remove what is in it. */
void tree_allow_writing(const char *folder);
/* As much of it as can be removed. */
void tree_remove(const char *path);

/* `*text` is NULL if there is no such file. */
ingot_status tree_read(ingot_scope *scope, const char *path, const char **text);
ingot_status tree_write(ingot_scope *scope, const char *path, const char *text);
/* Waits until a file, or a folder's list of names, is on disk. */
ingot_status tree_sync(ingot_scope *scope, const char *path);

/* Makes the folder, and locks it until `*descriptor` is closed. INGOT_RETRY, without an error, if
 * another has it and `wait` is false. */
ingot_status tree_lock(ingot_scope *scope, const char *folder, bool wait, int *descriptor);
