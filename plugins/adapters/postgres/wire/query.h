/* Queues the adapter's own statements, and reads the rows that statements return. */
#pragma once

#include "wire/session.h"

/* Flags of a statement, beside those of connection.h. */
enum {
    POSTGRES_BIND_ONLY = 1U << 30, /* it gives its columns, without being planned or run */
    POSTGRES_OWN = 1U << 29,       /* it holds no SQL of a user's, and reads no user's values */
    POSTGRES_PRINTS_EXACTLY = 1U << 28, /* it has been put inside a query of formats.c */
};

/* Each ingot_column of a copied result is the first member of one of these. */
typedef struct postgres_result_column {
    ingot_column column;
    Oid type;
    int32_t modifier;
    Oid base; /* of a described column: `type`, without the domains in it */
} postgres_result_column;

void postgres_copy_result(ingot_scope *scope, PGresult *result, ingot_rows *rows);

/* NULL reads as false, and as 0. */
bool postgres_boolean(const ingot_rows *rows, size_t row, size_t column);
int64_t postgres_integer(const ingot_rows *rows, size_t row, size_t column);

/* The first cell of each row. */
ingot_names postgres_first_column(ingot_scope *scope, const ingot_rows *rows);

/* Queues one of the adapter's recurring statements, with its parameters in order. */
#define POSTGRES_ASK(connection, sql, ...)                                                         \
    postgres_ask(connection, sql, (const char *[]){__VA_ARGS__},                                   \
                 INGOT_COUNT(((const char *[]){__VA_ARGS__})))
const ingot_rows *postgres_ask(ingot_connection *connection, const char *sql,
                               const char **parameters, size_t count);

/* The server plans a prepared statement anew for each of its first five uses, and planning is most
 * of what a catalog query costs. Between a call with true and one with false, it plans only once.
 */
void postgres_reuse_plans(ingot_connection *connection, bool reuse);

/* Queues a DO block that executes each statement that the query returns, which saves a round
 * trip. */
void postgres_queue_generated(ingot_connection *connection, const char *query);

/* Queues a statement written for the SQL builder. */
#define POSTGRES_QUEUE(connection, ...)                                                            \
    ingot_queue(connection, ingot_sql((connection)->scope, __VA_ARGS__))

/* These add a statement to a list, or queue it, with the flag POSTGRES_OWN. The first ignores
 * NULL. */
void postgres_add_own(ingot_scope *scope, ingot_statements *statements, const char *sql);
void postgres_queue_own(ingot_connection *connection, const char *sql);
