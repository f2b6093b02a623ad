#include "write.h"

/* A further condition, if there is one. */
static const char *also(ingot_scope *scope, const char *condition)
{
    return condition != NULL ? ingot_sql(scope, " AND %Q", condition) : "";
}

static const char *delete_sql(ingot_scope *scope, const ingot_dml *dml)
{
    const char *matched = dml->source == NULL
                              ? "true"
                              : ingot_sql(scope, "EXISTS (SELECT 1 FROM %s AS source WHERE %s)",
                                          dml->source->sql, dml->match);
    return ingot_sql(scope, "DELETE FROM %s AS target\nWHERE %s%s", dml->target->sql, matched,
                     also(scope, dml->filter));
}

static const char *update_sql(ingot_scope *scope, const ingot_dml *dml)
{
    return ingot_sql(scope, "UPDATE %s AS target SET %s\nFROM %s AS source\nWHERE %Q%s%s",
                     dml->target->sql, ingot_dml_assignments(scope, dml), dml->source->sql,
                     dml->match, also(scope, dml->filter), also(scope, dml->differs));
}

static const char *merge_sql(ingot_scope *scope, const ingot_dml *dml)
{
    ingot_buffer sql = ingot_new_buffer(scope);

    ingot_append_sql(&sql, "MERGE INTO %s AS target\nUSING %s AS source ON %Q%s\n",
                     dml->target->sql, dml->source->sql, dml->match, also(scope, dml->filter));
    if (dml->update_columns.count > 0) {
        ingot_append_sql(&sql, "WHEN MATCHED%s THEN UPDATE SET %s\n", also(scope, dml->differs),
                         ingot_dml_assignments(scope, dml));
    }
    ingot_append_sql(&sql, "WHEN NOT MATCHED THEN INSERT (%N) VALUES (%s)", &dml->columns,
                     ingot_dml_values(scope, dml));
    return sql.text;
}

static const char *dml_sql(ingot_scope *scope, const ingot_dml *dml)
{
    switch (dml->kind) {
    case INGOT_DELETE:
        return delete_sql(scope, dml);
    case INGOT_UPDATE:
        return update_sql(scope, dml);
    case INGOT_MERGE:
        return merge_sql(scope, dml);
    default:
        return ingot_sql(scope, "INSERT INTO %s (%N)\nSELECT %s FROM %s AS source",
                         dml->target->sql, &dml->columns, ingot_dml_values(scope, dml),
                         dml->source->sql);
    }
}

void duckdb_load_indexes(ingot_connection *connection, const ingot_relation *table)
{
    ingot_scope *scope = connection->scope;
    const char *column =
        table->columns.count > 0 ? ingot_sql(scope, "%I", table->columns.items[0]->name) : "*";
    ingot_queue(connection, ingot_sql(scope, "INSERT INTO %s BY NAME SELECT %s FROM %s WHERE false",
                                      table->sql, column, table->sql));
}

ingot_status duckdb_write(ingot_connection *connection, const ingot_dml *dml,
                          const ingot_rows **result)
{
    if (dml->kind != INGOT_INSERT) {
        duckdb_load_indexes(connection, dml->target);
    }
    *result = ingot_queue_query(connection, dml_sql(connection->scope, dml), NULL, 0);
    return INGOT_OK;
}
