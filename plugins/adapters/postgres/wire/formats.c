#include "wire/formats.h"

#include "wire/blocks.h"
#include "wire/builtin_types.h"
#include "wire/query.h"

#include <ingot/tokens.h>

#define OWN_FORMATS                                                                                \
    "(VALUES ('DateStyle', 'ISO'), ('IntervalStyle', 'iso_8601'),\n"                               \
    "        ('extra_float_digits', '1'), ('bytea_output', 'hex')) AS formats (name, value)"

const char postgres_use_own_formats[] =
    "SELECT count(set_config(name, value, true)) FROM " OWN_FORMATS;
static const char save_formats[] =
    "SELECT set_config('ingot.' || name, current_setting(name), true) FROM " OWN_FORMATS;
static const char restore_formats[] =
    "SELECT set_config(name, current_setting('ingot.' || name), true) FROM " OWN_FORMATS;

bool postgres_has_unusual_formats(const postgres_session *session)
{
    const char *dates = PQparameterStatus(session->link, "DateStyle");
    return session->unusual_formats || session->formats_changed ||
           (dates != NULL && strncmp(dates, "ISO", strlen("ISO")) != 0);
}

/* The filter is evaluated once, before the first row is printed, and its count runs the query to
 * its end before the formats change. */
static const char *print_afterwards(ingot_scope *scope, const char *query)
{
    return ingot_sql(scope,
                     "WITH ingot_rows AS MATERIALIZED %Q\n"
                     "SELECT * FROM ingot_rows\n"
                     "WHERE (%s, (SELECT count(*) FROM ingot_rows) AS finished (rows)\n"
                     "       WHERE rows + length(name) > 0) > 0",
                     query, postgres_use_own_formats);
}

const char *postgres_start_own_formats(ingot_connection *connection, const char *query)
{
    postgres_queue_own(connection, save_formats);
    return print_afterwards(connection->scope, query);
}

void postgres_end_own_formats(ingot_connection *connection)
{
    postgres_queue_own(connection, restore_formats);
}

/* If the text is one query that could be used as a subquery, returns it without its semicolon.
 * Otherwise returns NULL. */
static const char *as_subquery(ingot_scope *scope, const char *sql)
{
    ingot_scanner at = ingot_scan(scope, sql);
    if (!ingot_at(&at, "select with values table (") ||
        ingot_finish_statement(&at, "into update delete set_config")) {
        return NULL;
    }
    return !at.previous.unterminated && ingot_peek(&at).kind == INGOT_TOKEN_END
               ? ingot_text_since(&at, sql)
               : NULL;
}

static void add_between_formats(ingot_scope *scope, ingot_statements *statements,
                                const char *opening, const ingot_statement *statement)
{
    postgres_add_own(scope, statements, save_formats);
    postgres_add_own(scope, statements, opening);
    INGOT_PUSH(scope, *statements, statement);
    postgres_add_own(scope, statements, restore_formats);
}

void postgres_add_exactly(ingot_connection *connection, ingot_statements *statements,
                          const ingot_statement *statement)
{
    ingot_scope *scope = connection->scope;
    const postgres_session *session = postgres_session_of(connection);
    const bool unusual = statement->rows != NULL && postgres_has_unusual_formats(session) &&
                         (statement->flags & POSTGRES_BIND_ONLY) == 0;
    const bool own = (statement->flags & POSTGRES_OWN) != 0;

    /* A constant in a definition is printed like any value, and must read back as it was. The
     * server's functions that print definitions all start with pg_get_. */
    if (unusual && own && strstr(statement->sql, "pg_get_") != NULL) {
        add_between_formats(scope, statements, postgres_use_own_formats, statement);
        return;
    }
    /* A cluster could send the whole query to a worker, and change the formats there. */
    const char *query =
        unusual && !own && !session->has_workers ? as_subquery(scope, statement->sql) : NULL;
    if (query == NULL) {
        INGOT_PUSH(scope, *statements, statement);
        return;
    }
    add_between_formats(scope, statements, NULL,
                        INGOT_MAKE(scope, ingot_statement, .sql = print_afterwards(scope, query),
                                   .parameters = statement->parameters,
                                   .flags = statement->flags | POSTGRES_PRINTS_EXACTLY,
                                   .rows = statement->rows));
}

/* Returns the column's type if its cells may be in a form that Ingot does not read, or else
 * NULL. */
static const char *type_to_reprint(ingot_connection *connection, const ingot_column *column)
{
    const Oid type = ((const postgres_result_column *)column)->type;
    const Oid element = postgres_element_type(type);
    const Oid scalar = element != 0 ? element : type;
    const char *name = scalar == POSTGRES_INTERVAL ? "interval" : NULL;
    if (name == NULL && postgres_has_unusual_formats(postgres_session_of(connection))) {
        name = scalar == POSTGRES_DATE          ? "date"
               : scalar == POSTGRES_TIMESTAMP   ? "timestamp"
               : scalar == POSTGRES_TIMESTAMPTZ ? "timestamptz"
               : scalar == POSTGRES_BYTEA       ? "bytea"
                                                : NULL;
    }
    return name == NULL
               ? NULL
               : ingot_sql(connection->scope, "pg_catalog.%I%s", name, element ? "[]" : "");
}

static const char *column_as_json(ingot_scope *scope, const ingot_rows *rows, size_t column)
{
    ingot_value *cells = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t row = 0; row < rows->count; row++) {
        INGOT_PUSH(scope, cells->items, ingot_new_text(scope, ingot_cell(rows, row, column)));
    }
    return ingot_to_json(scope, cells);
}

/* Has the server print a column's cells again, in Ingot's formats. That fails for a cell that does
 * not read back as it was printed, as when two time zones share an abbreviation. */
static ingot_status reprint_column(ingot_connection *connection, ingot_rows *rows, size_t column,
                                   const char *type)
{
    ingot_scope *scope = connection->scope;
    const char *query = ingot_sql(scope,
                                  "SELECT cell::%s, cell::%s::text IS NOT DISTINCT FROM cell\n"
                                  "FROM json_array_elements_text($1::json) AS cell",
                                  type, type);
    ingot_rows printed = {0};
    ingot_statement *statement =
        INGOT_MAKE(scope, ingot_statement, .sql = print_afterwards(scope, query),
                   .flags = POSTGRES_OWN, .rows = &printed);
    INGOT_PUSH(scope, statement->parameters, column_as_json(scope, rows, column));
    ingot_statements statements = {0};
    add_between_formats(scope, &statements, NULL, statement);
    INGOT_TRY(postgres_run_statements(connection, &statements));

    for (size_t row = 0; row < rows->count; row++) {
        if (!postgres_boolean(&printed, row, 1)) {
            ingot_fail(scope, "unreadable_value",
                       "\"%s\" in column \"%s\" is ambiguous in this database's DateStyle",
                       ingot_cell(rows, row, column), rows->columns.items[column]->name);
            return ingot_hint(scope, "read it with a plain SELECT, or SET DateStyle = ISO first");
        }
        rows->cells[row * rows->columns.count + column] = ingot_cell(&printed, row, 0);
    }
    return INGOT_OK;
}

ingot_status postgres_reprint(ingot_connection *connection, const ingot_statement *statement)
{
    ingot_rows *rows = statement->rows;
    if (rows == NULL || rows->count == 0 ||
        (statement->flags & (POSTGRES_OWN | POSTGRES_PRINTS_EXACTLY)) != 0) {
        return INGOT_OK;
    }
    for (size_t i = 0; i < rows->columns.count; i++) {
        const char *type = type_to_reprint(connection, rows->columns.items[i]);
        if (type != NULL) {
            INGOT_TRY(reprint_column(connection, rows, i, type));
        }
    }
    return INGOT_OK;
}
