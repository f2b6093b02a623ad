/* Reads a file's bytes from the start, any number of times. One that ends in .gz or .zst is
 * decompressed. */
#pragma once

#include <ingot/toolkit.h>

typedef struct byte_reader byte_reader;

/* `file` is a path from `root`. It stays open until `scope` closes, and errors go to `scope`. */
ingot_status bytes_open(ingot_scope *scope, const char *root, const char *file,
                        byte_reader **opened);
void bytes_rewind(byte_reader *self);

/* Fills the buffer, unless the file ends first. At the end it fails if the file has changed since
 * it was opened, because a later pass relies on what an earlier one found. */
ingot_status bytes_read(byte_reader *self, char *buffer, size_t size, size_t *count);
