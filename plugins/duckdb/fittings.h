/*
 * What is attached to a table: indexes, keys and comments.
 *
 * DuckDB neither renames nor alters a table that has an index, so they are read before such a
 * change and made again after it.
 */
#ifndef DUCKDB_FITTINGS_H
#define DUCKDB_FITTINGS_H

#include "session.h"

typedef struct duckdb_index {
    const char *name;
    const char *keys; /* in brackets */
    bool unique;
    bool primary;
    bool is_constraint; /* written in the table's definition */
} duckdb_index;

typedef struct duckdb_attachments {
    INGOT_LIST(duckdb_index) indexes;
    ingot_names constraints;    /* checks and foreign keys, in or out, described for a message */
    const char *referenced_key; /* the columns, in brackets, that a foreign key points at */
    const char *definition;     /* CREATE TABLE */
} duckdb_attachments;

/* `table` is inspected. A view has none. */
ingot_status duckdb_read_attachments(ingot_connection *connection, const ingot_relation *table,
                                     duckdb_attachments *attachments);

/* Those of the indexes that are not named, and that are constraints only if `with_constraints`. */
duckdb_attachments duckdb_keep_indexes(ingot_scope *scope, const duckdb_attachments *attachments,
                                       const ingot_names *dropped, bool with_constraints);

/* Makes the indexes of `before` again on `after`, warning of any whose column is gone. */
void duckdb_restore_indexes(ingot_connection *connection, const duckdb_attachments *attachments,
                            const ingot_relation *before, const ingot_relation *after);

void duckdb_create_index(ingot_connection *connection, const ingot_relation *table,
                         const ingot_index *index);
void duckdb_drop_indexes(ingot_connection *connection, const ingot_relation *table,
                         const ingot_names *names);

void duckdb_set_comments(ingot_connection *connection, const ingot_relation *relation,
                         const char *comment, const ingot_columns *columns);

/* Gives the comments of `before` to what now has its name, which is of `kind`. */
ingot_status duckdb_restore_comments(ingot_connection *connection, const ingot_relation *before,
                                     int32_t kind);

#endif
