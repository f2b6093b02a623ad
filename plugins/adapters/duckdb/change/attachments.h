/*
 * What is attached to a table: indexes, keys and comments.
 *
 * DuckDB neither renames nor alters a table that has an index, so they are read before such a
 * change and made again after it.
 */
#pragma once

#include "session/session.h"

/* The indexes that `dropped` does not name. Constraints are left out unless `with_constraints`. */
duckdb_attachments duckdb_keep_indexes(ingot_scope *scope, const duckdb_attachments *attachments,
                                       const ingot_names *dropped, bool with_constraints);

/* A column that the SQL names, and that `before` has and `after` lacks; NULL if there is none. */
const char *duckdb_find_lost_column(ingot_scope *scope, const char *sql,
                                    const ingot_relation *before, const ingot_relation *after);

/* Creates the indexes of `before` on `after`, and adds them to its list. An index whose column is
 * gone is skipped with a warning. */
void duckdb_restore_indexes(ingot_connection *connection, const duckdb_attachments *attachments,
                            const ingot_relation *before, ingot_relation *after);

void duckdb_create_index(ingot_connection *connection, const ingot_relation *table,
                         const ingot_index *index);
void duckdb_drop_indexes(ingot_connection *connection, const ingot_relation *table,
                         const ingot_names *names);

void duckdb_set_comments(ingot_connection *connection, const ingot_relation *relation,
                         const char *comment, const ingot_columns *columns);

/* Copies the comments of `before` to `after`, which has taken its name. The kind and the columns of
 * `after` must be set. */
void duckdb_restore_comments(ingot_connection *connection, const ingot_relation *before,
                             ingot_relation *after);
