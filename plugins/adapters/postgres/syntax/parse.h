/* Reads a query with PostgreSQL's own grammar, without asking the server. */
#pragma once

#include <ingot/connection.h>

ingot_status postgres_parse(ingot_connection *connection, const char *query, ingot_value **tree);

/* The body of the query's SelectStmt, as libpg_query gives it. */
ingot_status postgres_parse_select(ingot_scope *scope, const char *query,
                                   const ingot_value **select);

/* For `describe`, so that a parse costs no round trip of its own. The first queues the search for
 * users' objects that may stand in for built-in ones, or gives NULL if the session knows them. */
const ingot_rows *postgres_queue_shadows(ingot_connection *connection);
void postgres_keep_shadows(ingot_connection *connection, const ingot_rows *rows);
