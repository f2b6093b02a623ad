/* Paths and files. */
#pragma once

#include <ingot/toolkit.h>

/* `name` under `directory`, unless it is absolute. */
const char *path_join(ingot_scope *scope, const char *directory, const char *name);
const char *path_directory(ingot_scope *scope, const char *path);
const char *path_name(const char *path);
/* The name without its last extension. */
const char *path_stem(ingot_scope *scope, const char *path);
/* The folder that holds bin/ingot, wherever it has been moved. */
const char *path_install_prefix(ingot_scope *scope);

bool file_exists(const char *path);
bool file_is_directory(const char *path);

/* Reads the whole file and adds a terminator. A file of more than `limit` bytes is refused without
 * being read. */
ingot_status file_read(ingot_scope *scope, const char *path, size_t limit, ingot_buffer *bytes);
/* Replaces the file in one step, and makes the folders above it. */
ingot_status file_write(ingot_scope *scope, const char *path, const char *text);
ingot_status file_make_directories(ingot_scope *scope, const char *path);

/* Adds the files of `root`/`folder` that end in one of `suffixes` (separated by spaces, in any
 * letter case) as paths from `root`, sorted. Hidden files and editors' leftovers are skipped, and
 * a missing folder is empty. */
ingot_status file_list(ingot_scope *scope, const char *root, const char *folder,
                       const char *suffixes, bool recursive, ingot_names *paths);
