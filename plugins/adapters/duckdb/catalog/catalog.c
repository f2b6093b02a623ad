#include "catalog/catalog.h"

#include <ctype.h>
#include <stdlib.h>

#include "catalog/types.h"
#include "session/names.h"
#include "session/settings.h"
#include "session/statement.h"

ingot_columns duckdb_read_description(ingot_scope *scope, const ingot_rows *rows)
{
    ingot_columns columns = {0};
    for (size_t i = 0; rows != NULL && i < rows->count; i++) {
        INGOT_PUSH(scope, columns,
                   duckdb_new_column(scope, ingot_cell(rows, i, 0), ingot_cell(rows, i, 1)));
    }
    return columns;
}

ingot_status duckdb_describe(ingot_connection *connection, const char *query,
                             ingot_columns *columns)
{
    ingot_scope *scope = connection->scope;
    const duckdb_pieces pieces = duckdb_split(scope, query);
    const ingot_rows *rows = NULL;

    INGOT_TRY(duckdb_require_no_return(connection));
    if (pieces.count == 1) {
        query = ingot_copy_bytes(scope, pieces.items[0].start, pieces.items[0].length);
    }
    INGOT_TRY(ingot_query(connection, ingot_sql(scope, "DESCRIBE %Q", query), &rows));
    *columns = duckdb_read_description(scope, rows);
    return INGOT_OK;
}

ingot_status duckdb_require_distinct(ingot_scope *scope, const ingot_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (duckdb_same_name(columns->items[i]->name, columns->items[j]->name)) {
                ingot_fail(scope, "duplicate_column", "the query has two columns named \"%s\"",
                           columns->items[i]->name);
                return ingot_hint(scope, "give one of them another name with AS");
            }
        }
    }
    return INGOT_OK;
}

/* Binding a query may read whole files. So it is bound again only if a column's name looks like one
 * that DuckDB made up for a duplicate. */
ingot_status duckdb_require_no_renaming(ingot_connection *connection, ingot_relation *made,
                                        const char *query)
{
    ingot_scope *scope = connection->scope;
    ingot_columns columns = {0};

    INGOT_TRY(duckdb_describe(connection, ingot_sql(scope, "FROM %s", made->sql), &columns));
    made->columns = columns;
    for (size_t i = 0; i < columns.count; i++) {
        const char *name = columns.items[i]->name;
        const char *mark = strrchr(name, '_');
        if (mark != NULL && isdigit((uint8_t)mark[1]) &&
            ingot_find_column(&columns, ingot_copy_bytes(scope, name, (size_t)(mark - name))) !=
                NULL) {
            INGOT_TRY(duckdb_describe(connection, query, &columns));
            return duckdb_require_distinct(scope, &columns);
        }
    }
    return INGOT_OK;
}

ingot_columns duckdb_with_comments(ingot_scope *scope, const ingot_columns *columns,
                                   const ingot_columns *commented)
{
    ingot_columns result = {0};

    for (size_t i = 0; i < columns->count; i++) {
        INGOT_PUSH(scope, result, columns->items[i]);
    }
    for (size_t i = 0; i < commented->count; i++) {
        const char *comment = commented->items[i]->comment;
        for (size_t j = 0; comment != NULL && j < result.count; j++) {
            if (duckdb_same_name(result.items[j]->name, commented->items[i]->name)) {
                ingot_column *column = INGOT_CLONE(scope, ingot_column, result.items[j]);
                column->comment = *comment != '\0' ? comment : NULL;
                result.items[j] = column;
            }
        }
    }
    return result;
}

static ingot_status read_entry(ingot_connection *connection, const ingot_relation *named,
                               const duckdb_entry **entry)
{
    duckdb_entries found = {0};

    INGOT_TRY(duckdb_read_catalog(connection, connection->scope, named, &found));
    *entry = found.count > 0 ? found.items[0] : duckdb_absent_entry(connection->scope, named);
    return INGOT_OK;
}

ingot_status duckdb_read_attachments(ingot_connection *connection, const ingot_relation *table,
                                     duckdb_attachments *attachments)
{
    const duckdb_entry *entry = NULL;

    *attachments = (duckdb_attachments){0};
    if (table->kind != INGOT_TABLE) {
        return INGOT_OK;
    }
    INGOT_TRY(duckdb_cache_get(connection, table, &entry));
    if (entry == NULL || entry->attached.definition == NULL) {
        INGOT_TRY(read_entry(connection, table, &entry));
    }
    *attachments = entry->attached;
    return INGOT_OK;
}

ingot_status duckdb_bind_view(ingot_connection *connection, ingot_relation *view)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = NULL;

    INGOT_TRY(duckdb_probe(connection, ingot_sql(scope, "DESCRIBE FROM %s", view->sql), &rows));
    const ingot_columns bound = duckdb_read_description(scope, rows);
    view->columns = duckdb_with_comments(scope, &bound, &view->columns);
    return INGOT_OK;
}

ingot_status duckdb_inspect_one(ingot_connection *connection, ingot_relation *relation)
{
    const duckdb_entry *entry = NULL;

    INGOT_TRY(duckdb_cache_get(connection, relation, &entry));
    if (entry == NULL) {
        INGOT_TRY(read_entry(connection, relation, &entry));
    }
    duckdb_copy_inspected(connection->scope, entry->relation, relation);
    return relation->kind == INGOT_VIEW ? duckdb_bind_view(connection, relation) : INGOT_OK;
}

ingot_status duckdb_inspect(ingot_connection *connection, const ingot_relations *relations)
{
    for (size_t i = 0; i < relations->count; i++) {
        INGOT_TRY(duckdb_inspect_one(connection, relations->items[i]));
    }
    return INGOT_OK;
}

ingot_status duckdb_look_up(ingot_connection *connection, const ingot_relation *named,
                            ingot_relation **relation)
{
    *relation = ingot_new_relation(connection->scope, named->schema, named->name);
    return duckdb_inspect_one(connection, *relation);
}

ingot_status duckdb_resolve(ingot_connection *connection, const char *sql,
                            ingot_relation **relation)
{
    ingot_scope *scope = connection->scope;
    ingot_scanner at = ingot_scan(scope, sql);
    const ingot_names parts = ingot_read_name(&at);

    if (parts.count == 0 || parts.count > 3 || ingot_scanning(&at)) {
        return ingot_fail(scope, "invalid_name", "\"%s\" is not the name of a relation", sql);
    }
    const char *name = parts.items[parts.count - 1];
    const bool temporary = parts.count > 1 && duckdb_same_name(parts.items[0], "temp");
    if (parts.count == 1 || temporary) {
        *relation = ingot_new_relation(scope, NULL, name);
        INGOT_TRY(duckdb_inspect_one(connection, *relation));
        if ((*relation)->kind != INGOT_ABSENT) {
            return INGOT_OK;
        }
    }
    const char *schema =
        parts.count > 1 ? parts.items[parts.count - 2] : connection->engine->default_schema;
    *relation = ingot_new_relation(scope, schema, name);
    return connection->engine->inspect(connection, &(ingot_relations){relation, 1, 0});
}

ingot_status duckdb_ensure_schema(ingot_connection *connection, const char *schema)
{
    ingot_queue(connection, ingot_sql(connection->scope, "CREATE SCHEMA IF NOT EXISTS %I", schema));
    if (duckdb_same_name(schema, connection->database_name)) {
        duckdb_session_of(connection)->database->shares_name = true;
    }
    return INGOT_OK;
}
