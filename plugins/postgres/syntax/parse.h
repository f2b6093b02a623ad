/* Reads a query with PostgreSQL's own grammar, without asking the server. */
#ifndef POSTGRES_SYNTAX_PARSE_H
#define POSTGRES_SYNTAX_PARSE_H

#include <ingot/connection.h>

/* The body of the query's SelectStmt, as libpg_query gives it. */
ingot_status postgres_parse_select(ingot_scope *scope, const char *query,
                                   const ingot_value **select);

#endif
