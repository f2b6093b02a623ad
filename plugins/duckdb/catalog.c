#include "catalog.h"

#include <ctype.h>
#include <stdlib.h>

#include "statement.h"
#include "tokens.h"
#include "types.h"

const char *duckdb_catalog_filter(ingot_scope *scope, const ingot_relation *relation,
                                  const char *name_column)
{
    const char *home = relation->schema == NULL ? "database_name = 'temp'"
                                                : ingot_sql(scope,
                                                            "database_name = current_database() "
                                                            "AND lower(schema_name) = lower(%L)",
                                                            relation->schema);
    return ingot_sql(scope, "%s AND lower(%s) = lower(%L)", home, name_column, relation->name);
}

/* From rows that start with a name and a type. */
static ingot_column *read_column(ingot_scope *scope, const ingot_rows *rows, size_t row)
{
    return duckdb_new_column(scope, ingot_cell(rows, row, 0), ingot_cell(rows, row, 1));
}

ingot_status duckdb_describe(ingot_connection *connection, const char *query,
                             ingot_columns *columns)
{
    ingot_scope *scope = connection->scope;
    const duckdb_pieces pieces = duckdb_split(scope, query);
    const ingot_rows *rows = NULL;

    if (pieces.count == 1) {
        query = ingot_copy_bytes(scope, pieces.items[0].start, pieces.items[0].length);
    }
    INGOT_TRY(ingot_query(connection, ingot_sql(scope, "DESCRIBE %Q", query), &rows));
    *columns = (ingot_columns){0};
    for (size_t i = 0; i < rows->count; i++) {
        INGOT_PUSH(scope, *columns, read_column(scope, rows, i));
    }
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

/* Binding a query may read whole files, so it is bound again only if a name looks made up. */
ingot_status duckdb_require_no_renaming(ingot_connection *connection, const ingot_relation *made,
                                        const char *query)
{
    ingot_scope *scope = connection->scope;
    ingot_columns columns = {0};

    INGOT_TRY(duckdb_describe(connection, ingot_sql(scope, "FROM %s", made->sql), &columns));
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

static ingot_status list_columns(ingot_connection *connection, const ingot_relation *relation,
                                 ingot_columns *columns)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = NULL;

    INGOT_TRY(ingot_query(connection,
                          ingot_sql(scope,
                                    "SELECT column_name, data_type, is_nullable, comment\n"
                                    "FROM duckdb_columns() WHERE %s ORDER BY column_index",
                                    duckdb_catalog_filter(scope, relation, "table_name")),
                          &rows));
    for (size_t i = 0; i < rows->count; i++) {
        ingot_column *column = read_column(scope, rows, i);
        column->not_null = ingot_equal(ingot_cell(rows, i, 2), "f");
        column->comment = ingot_cell(rows, i, 3);
        INGOT_PUSH(scope, *columns, column);
    }
    return INGOT_OK;
}

/* Binding a view brings the catalog's account of its columns up to date. One that no longer binds
 * has none. */
static ingot_status inspect_columns(ingot_connection *connection, ingot_relation *relation)
{
    if (relation->kind == INGOT_VIEW) {
        const ingot_rows *bound = NULL;
        INGOT_TRY(duckdb_probe(connection,
                               ingot_sql(connection->scope, "DESCRIBE %s", relation->sql), &bound));
        if (bound == NULL) {
            return INGOT_OK;
        }
    }
    return list_columns(connection, relation, &relation->columns);
}

ingot_status duckdb_inspect_one(ingot_connection *connection, ingot_relation *relation)
{
    ingot_scope *scope = connection->scope;
    const char *table = duckdb_catalog_filter(scope, relation, "table_name");
    const ingot_rows *rows = NULL;

    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope,
                  "SELECT 'table', comment, estimated_size FROM duckdb_tables() WHERE %s\n"
                  "UNION ALL SELECT 'view', comment, -1 FROM duckdb_views() WHERE %s\n"
                  "UNION ALL SELECT 'index', index_name, -1 FROM duckdb_indexes() WHERE %s",
                  table, duckdb_catalog_filter(scope, relation, "view_name"), table),
        &rows));
    relation->kind = INGOT_ABSENT;
    relation->comment = NULL;
    relation->columns = (ingot_columns){0};
    relation->indexes = (ingot_names){0};
    for (size_t i = 0; i < rows->count; i++) {
        if (ingot_equal(ingot_cell(rows, i, 0), "index")) {
            INGOT_PUSH(scope, relation->indexes, ingot_cell(rows, i, 1));
        } else {
            relation->kind = ingot_equal(ingot_cell(rows, i, 0), "view") ? INGOT_VIEW : INGOT_TABLE;
            relation->comment = ingot_cell(rows, i, 1);
            relation->rows = strtoll(ingot_cell(rows, i, 2), NULL, 10);
        }
    }
    return relation->kind == INGOT_ABSENT ? INGOT_OK : inspect_columns(connection, relation);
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
    ingot_token token = duckdb_first_token(scope, sql);
    const ingot_names parts = duckdb_read_name(scope, &token);

    if (parts.count == 0 || parts.count > 3 || token.kind != INGOT_TOKEN_END) {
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
