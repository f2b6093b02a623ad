/* Reads a file's bytes from the start, any number of times. One that ends in .gz or .zst is
 * decompressed. */
#pragma once

#include <ingot/toolkit.h>

typedef struct byte_reader byte_reader;

/* `file` is a path from `root`. It stays open until `scope` closes, and errors go to `scope`. */
ingot_status bytes_open(ingot_scope *scope, const char *root, const char *file,
                        byte_reader **opened);
void bytes_rewind(byte_reader *self);

/* Fills the buffer, unless the file ends first. At its end, fails if the file has changed since it
 * was opened: what one reading found must hold for the next. */
ingot_status bytes_read(byte_reader *self, char *buffer, size_t size, size_t *count);
