#include "session/link.h"

#include <ingot/tokens.h>
#include <stdlib.h>

#include "adbc/rows.h"
#include "session/error.h"
#include "session/rewrite.h"

/* Arrow has no plain form for structs, enums and the like, and gives an instant without the
 * session's zone. DuckDB can write those as text itself. */
static bool needs_engine_text(const arrow_field *field)
{
    if (field->family == INGOT_FAMILY_TIMESTAMP_TZ) {
        return strcmp(field->format, "tsu:UTC") != 0;
    }
    return arrow_innermost(field)->family == INGOT_FAMILY_OTHER;
}

/* The query with such columns cast; NULL if it has none. */
static const char *cast_to_text(ingot_scope *scope, const char *query, const arrow_fields *fields)
{
    ingot_buffer selected = ingot_new_buffer(scope);
    bool needed = false;

    for (size_t i = 0; i < fields->count; i++) {
        const bool cast = needs_engine_text(fields->items[i]);
        ingot_separate(&selected, ", ");
        ingot_append_sql(&selected, cast ? "CAST(#%D AS VARCHAR)" : "#%D", (int64_t)i + 1);
        needed |= cast;
    }
    return needed ? ingot_sql(scope, "SELECT %s FROM %Q", selected.text, query) : NULL;
}

static ingot_status read_as_text(ingot_scope *scope, adbc_result *result, const char *query,
                                 const arrow_fields *fields, ingot_rows *rows)
{
    adbc_connection *link = result->connection;
    arrow_fields cast = {0};

    adbc_close_result(result);
    INGOT_TRY(adbc_query(scope, link, query, result));
    INGOT_TRY(adbc_read_fields(scope, result, &cast));
    INGOT_TRY(adbc_read_rows(scope, result, &cast, rows));
    for (size_t i = 0; i < fields->count; i++) {
        ingot_column *column = (ingot_column *)rows->columns.items[i];
        column->name = fields->items[i]->name;
        if (fields->items[i]->family == INGOT_FAMILY_TIMESTAMP_TZ) {
            column->family = INGOT_FAMILY_TIMESTAMP_TZ;
        }
    }
    return INGOT_OK;
}

/* A statement that returns no rows answers with one column, "Count" or "Success". */
static void unwrap_count(const arrow_fields *fields, ingot_rows *rows)
{
    const bool counts = fields->count == 1 && ingot_equal(fields->items[0]->name, "Count");
    if (counts || (fields->count == 1 && ingot_equal(fields->items[0]->name, "Success"))) {
        const char *count = counts && rows->count == 1 ? ingot_cell(rows, 0, 0) : NULL;
        *rows = (ingot_rows){.size = rows->size,
                             .affected = count != NULL ? strtoll(count, NULL, 10) : -1};
    }
}

static ingot_status collect(ingot_scope *scope, adbc_result *result, const char *sql,
                            ingot_rows *rows);

/* DuckDB gives a VARIANT no Arrow form at all, and so no fields for a result that has one. */
static ingot_status read_variants(ingot_scope *scope, adbc_result *result, const char *query,
                                  ingot_rows *rows)
{
    adbc_connection *link = result->connection;
    ingot_buffer selected = ingot_new_buffer(scope);
    ingot_rows columns = {0};
    bool has_variant = false;

    adbc_close_result(result);
    INGOT_TRY(duckdb_run_direct(scope, link, ingot_sql(scope, "DESCRIBE %Q", query), &columns));
    for (size_t i = 0; i < columns.count; i++) {
        const bool cast = strstr(ingot_cell(&columns, i, 1), "VARIANT") != NULL;
        ingot_separate(&selected, ", ");
        ingot_append_sql(&selected, cast ? "CAST(#%D AS VARCHAR) AS %I" : "#%D AS %I",
                         (int64_t)i + 1, ingot_cell(&columns, i, 0));
        has_variant |= cast;
    }
    if (!has_variant) {
        return INGOT_FAILED;
    }
    scope->error = NULL;
    query = ingot_sql(scope, "SELECT %s FROM %Q", selected.text, query);
    INGOT_TRY(adbc_query(scope, link, query, result));
    return collect(scope, result, query, rows);
}

static ingot_status collect(ingot_scope *scope, adbc_result *result, const char *sql,
                            ingot_rows *rows)
{
    arrow_fields fields = {0};
    if (rows == NULL) {
        return adbc_read_rows(scope, result, &fields, NULL);
    }
    const bool is_query =
        result->affected <= 0 && ingot_token_in(ingot_first_token(scope, sql), DUCKDB_QUERY_VERBS);

    if (adbc_read_fields(scope, result, &fields) != INGOT_OK) {
        return is_query ? read_variants(scope, result, sql, rows) : INGOT_FAILED;
    }
    const char *as_text = is_query ? cast_to_text(scope, sql, &fields) : NULL;
    if (as_text != NULL) {
        return read_as_text(scope, result, as_text, &fields, rows);
    }
    INGOT_TRY(adbc_read_rows(scope, result, &fields, rows));
    if (!is_query) {
        unwrap_count(&fields, rows);
    }
    return INGOT_OK;
}

ingot_status duckdb_run_on_link(ingot_scope *scope, adbc_connection *link, const char *sql,
                                ingot_rows *rows, bool *changed_rows)
{
    adbc_result result;
    ingot_status status = adbc_query(scope, link, sql, &result);
    if (status == INGOT_OK) {
        *changed_rows |= result.affected > 0;
        status = collect(scope, &result, sql, rows);
    }
    adbc_close_result(&result);
    return status;
}

ingot_status duckdb_run_direct(ingot_scope *scope, adbc_connection *link, const char *sql,
                               ingot_rows *rows)
{
    return duckdb_run_on_link(scope, link, sql, rows, &(bool){false}) == INGOT_OK
               ? INGOT_OK
               : duckdb_explain(scope, NULL);
}

ingot_status duckdb_run_aside(ingot_connection *connection, const char *sql, ingot_rows *rows)
{
    ingot_scope *scope = connection->scope;
    duckdb_session *session = duckdb_session_of(connection);

    if (session->aside.handle.private_data == NULL) {
        INGOT_TRY(adbc_connect(scope, &session->database->adbc, &session->aside));
        INGOT_TRY(
            duckdb_run_direct(scope, &session->aside, "SET SESSION errors_as_json = true", NULL));
    }
    return duckdb_run_direct(scope, &session->aside, sql, rows);
}
