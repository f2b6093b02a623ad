#include "change/stage.h"

#include "catalog/catalog.h"
#include "catalog/types.h"

static const char *convert_columns(ingot_scope *scope, const char *query,
                                   const ingot_columns *columns)
{
    const ingot_names names = ingot_column_names(scope, columns);
    ingot_buffer selected = ingot_new_buffer(scope);

    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *column = columns->items[i];
        ingot_separate(&selected, ",\n       ");
        if (column->type != NULL) {
            ingot_append_sql(&selected, "%s AS ",
                             duckdb_convert(scope, column->name, column->type));
        }
        ingot_append_sql(&selected, "%I", column->name);
    }
    return ingot_sql(scope, "SELECT %s\nFROM %Q AS staged (%N)", selected.text, query, &names);
}

const ingot_rows *duckdb_create_table(ingot_connection *connection, const ingot_relation *table,
                                      const char *query, const ingot_columns *columns)
{
    ingot_scope *scope = connection->scope;
    const char *rows =
        columns->count > 0 ? convert_columns(scope, query, columns) : ingot_sql(scope, "%Q", query);
    return ingot_queue_query(connection,
                             ingot_sql(scope, "CREATE %sTABLE %s AS\n%s",
                                       table->schema == NULL ? "TEMPORARY " : "", table->sql, rows),
                             NULL, 0);
}

void duckdb_make_temporary(ingot_scope *scope, ingot_relation *relation)
{
    relation->schema = NULL;
    relation->sql = ingot_sql(scope, "temp.main.%I", relation->name);
}

ingot_status duckdb_finish_staging(ingot_connection *connection, const ingot_relation *table,
                                   const char *query)
{
    ingot_relation *made = ingot_new_relation(connection->scope, table->schema, table->name);

    made->kind = INGOT_TABLE;
    made->sql = table->sql;
    INGOT_TRY(duckdb_require_no_renaming(connection, made, query));
    return duckdb_cache_put(connection, made);
}

ingot_status duckdb_stage(ingot_connection *connection, ingot_staging *staging,
                          const ingot_rows **result)
{
    ingot_relation *relation = staging->relation;

    if (staging->purpose == INGOT_STAGE_DELTA) {
        duckdb_make_temporary(connection->scope, relation);
    }
    relation->kind = INGOT_TABLE;
    *result = duckdb_create_table(connection, relation, staging->query, &staging->columns);
    return duckdb_finish_staging(connection, relation, staging->query);
}
