#include "wire/query.h"

#include "wire/builtin_types.h"

#include <stdlib.h>

void postgres_copy_result(ingot_scope *scope, PGresult *result, ingot_rows *rows)
{
    const int width = PQnfields(result);
    const int height = PQntuples(result);
    const char *affected = PQcmdTuples(result);
    *rows = (ingot_rows){.size = sizeof *rows,
                         .count = (size_t)height,
                         .affected = affected[0] == '\0' ? -1 : strtoll(affected, NULL, 10)};

    for (int i = 0; i < width; i++) {
        postgres_result_column *copy = INGOT_NEW(scope, postgres_result_column);
        copy->column.size = sizeof copy->column;
        copy->column.name = ingot_copy(scope, PQfname(result, i));
        copy->type = PQftype(result, i);
        copy->modifier = PQfmod(result, i);
        postgres_set_family(&copy->column, copy->type);
        INGOT_PUSH(scope, rows->columns, &copy->column);
    }

    const char **cell = ingot_allocate(scope, rows->count * (size_t)width * sizeof *cell);
    rows->cells = cell;
    for (int row = 0; row < height; row++) {
        for (int i = 0; i < width; i++, cell++) {
            if (!PQgetisnull(result, row, i)) {
                *cell = ingot_copy_bytes(scope, PQgetvalue(result, row, i),
                                         (size_t)PQgetlength(result, row, i));
            }
        }
    }
}

bool postgres_boolean(const ingot_rows *rows, size_t row, size_t column)
{
    return ingot_equal(ingot_cell(rows, row, column), "t");
}

int64_t postgres_integer(const ingot_rows *rows, size_t row, size_t column)
{
    const char *text = ingot_cell(rows, row, column);
    return text == NULL ? 0 : strtoll(text, NULL, 10);
}

ingot_names postgres_first_column(ingot_scope *scope, const ingot_rows *rows)
{
    ingot_names names = {0};
    for (size_t row = 0; row < rows->count; row++) {
        INGOT_PUSH(scope, names, ingot_cell(rows, row, 0));
    }
    return names;
}

const ingot_rows *postgres_ask(ingot_connection *connection, const char *sql,
                               const char **parameters, size_t count)
{
    const ingot_names list = {parameters, count, count};
    return ingot_queue_query(connection, sql, &list, INGOT_REUSED | POSTGRES_OWN);
}

void postgres_reuse_plans(ingot_connection *connection, bool reuse)
{
    if (!postgres_session_of(connection)->pooled) {
        POSTGRES_ASK(connection, "SELECT set_config('plan_cache_mode', $1, true)",
                     reuse ? "force_generic_plan" : NULL);
    }
}

void postgres_queue_generated(ingot_connection *connection, const char *query)
{
    POSTGRES_QUEUE(connection, "DO %L",
                   ingot_sql(connection->scope,
                             "DECLARE statement text;\n"
                             "BEGIN\n"
                             "FOR statement IN\n%s\nLOOP EXECUTE statement; END LOOP;\n"
                             "END",
                             query));
}

void postgres_add_own(ingot_scope *scope, ingot_statements *statements, const char *sql)
{
    if (sql != NULL) {
        INGOT_PUSH(scope, *statements,
                   INGOT_MAKE(scope, ingot_statement, .sql = sql, .flags = POSTGRES_OWN));
    }
}

void postgres_queue_own(ingot_connection *connection, const char *sql)
{
    connection->services->queue(connection, sql, NULL, POSTGRES_OWN, false);
}
