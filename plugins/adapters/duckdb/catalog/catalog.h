/* What is in the database: the columns of queries, and relations. */
#pragma once

#include "session/session.h"

ingot_status duckdb_describe(ingot_connection *connection, const char *query,
                             ingot_columns *columns);
ingot_status duckdb_inspect(ingot_connection *connection, const ingot_relations *relations);
ingot_status duckdb_inspect_one(ingot_connection *connection, ingot_relation *relation);
ingot_status duckdb_resolve(ingot_connection *connection, const char *sql,
                            ingot_relation **relation);
ingot_status duckdb_ensure_schema(ingot_connection *connection, const char *schema);

/* DuckDB accepts a query with two columns named `a`, and calls the second `a_1`. These two
 * functions refuse such a query. The first runs before it. The second runs once `made` has been
 * created from it, and sets the columns of `made`. */
ingot_status duckdb_require_distinct(ingot_scope *scope, const ingot_columns *columns);
ingot_status duckdb_require_no_renaming(ingot_connection *connection, ingot_relation *made,
                                        const char *query);

/* The columns in the answer to DESCRIBE; none for NULL. */
ingot_columns duckdb_read_description(ingot_scope *scope, const ingot_rows *rows);

/* Gives a view the columns that binding it gives now, and none if it no longer binds. */
ingot_status duckdb_bind_view(ingot_connection *connection, ingot_relation *view);

/* A new relation of the same name, as it is now. */
ingot_status duckdb_look_up(ingot_connection *connection, const ingot_relation *named,
                            ingot_relation **relation);

/* `table` must have been inspected. */
ingot_status duckdb_read_attachments(ingot_connection *connection, const ingot_relation *table,
                                     duckdb_attachments *attachments);

/* Copies the columns. Each gets the comment, if any, of the column of its name in `commented`. */
ingot_columns duckdb_with_comments(ingot_scope *scope, const ingot_columns *columns,
                                   const ingot_columns *commented);

/* TABLE or VIEW. */
static inline const char *duckdb_kind_word(const ingot_relation *relation)
{
    return relation->kind == INGOT_VIEW ? "VIEW" : "TABLE";
}
