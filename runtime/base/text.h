/* Buffers, hashes and small questions about UTF-8 text. */
#pragma once

#include <ingot/toolkit.h>

/* These implement the toolkit's functions of the same purpose. */
void text_append(ingot_buffer *buffer, const char *bytes, size_t length);
void text_append_format(ingot_buffer *buffer, const char *format, va_list arguments);
uint64_t text_hash(const void *bytes, size_t length);
const char *text_fit_name(ingot_scope *scope, const char *stem, const char *suffix, size_t limit);
const char *text_nearest(ingot_scope *scope, const char *word, const ingot_names *choices);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Changes only ASCII letters. */
char *text_lower(ingot_scope *scope, const char *text);
/* Returns the pieces between separators, without the empty ones. `text` may be NULL. */
ingot_names text_split(ingot_scope *scope, const char *text, char separator);
size_t text_count_characters(const char *bytes, size_t length);
/* Reads the character at `text` and returns its length in bytes. If the bytes are not UTF-8, it
 * returns 0 and `character` is the first of them. */
size_t text_decode(const char *text, uint32_t *character);
/* Returns false, and appends nothing, for NUL and for a number that is not a character. */
bool text_append_character(ingot_buffer *buffer, unsigned long character);
/* How many cells of a terminal the character fills: 0, 1 or 2. */
size_t text_character_width(uint32_t character);
/* "1 row", "2 rows". */
const char *text_plural(ingot_scope *scope, int64_t count, const char *noun);
