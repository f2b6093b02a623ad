/*
 * Another tool's SQL keeps the meaning that it has in that tool's dialect.
 *
 * SQL that means the same on the engine stays as it is written, with its places, and starts no
 * Python. Any other is translated by sqlglot, or refused if that cannot be had.
 */
#pragma once

#include "formats/dialect/portable.h"
#include "formats/fusion.h"
#include "formats/translation.h"

/* Returns the dialect that `name` stands for. Without a name it takes --dialect, then
 * INGOT_DIALECT, then `usual`. */
const char *dialect_choose(const translation *self, const char *name, const char *usual);
/* NULL if its adapter is unknown, which compiling reports. */
const char *dialect_of_connection(const translation *self, const char *connection);
/* Whether Ingot's lexer can read it, so that it can be linked before it is translated. */
bool dialect_is_lexable(const char *dialect);

/* These leave the SQL alone if either dialect is NULL. */
ingot_status dialect_translate(translation *self, dialect_pair dialects, sql_form form,
                               const sql_template **sql);
ingot_status dialect_translate_items(translation *self, dialect_pair dialects, ingot_place place,
                                     const char **text);

/* As piece_fuse, with every piece that has a `dialect` translated to the connection's. */
ingot_status dialect_fuse(translation *self, const char *connection, const piece *query,
                          const sql_template **sql);
