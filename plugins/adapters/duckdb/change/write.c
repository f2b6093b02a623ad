#include "change/write.h"

#include "catalog/types.h"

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

/* A condition that an updated interval compares equal to its new value but is spelled differently,
 * as 30 days and 1 month are. NULL if no column can be. */
static const char *has_respelled_interval(ingot_scope *scope, const ingot_dml *dml)
{
    ingot_buffer respelled = ingot_new_buffer(scope);
    for (size_t i = 0; dml->kind == INGOT_MERGE && i < dml->update_columns.count; i++) {
        const char *name = dml->update_columns.items[i];
        const ingot_column *column = ingot_find_column(&dml->target->columns, name);
        if (column == NULL || column->family == INGOT_FAMILY_LIST ||
            strstr(column->type, "INTERVAL") == NULL) {
            continue;
        }
        /* One field of a struct may differ only in spelling while another differs in value. */
        ingot_separate(&respelled, " OR ");
        if (column->family == INGOT_FAMILY_INTERVAL) {
            ingot_append_sql(&respelled, "target.%I = source.%I AND ", name, name);
        }
        ingot_append_sql(&respelled, "CAST(target.%I AS VARCHAR) <> CAST(source.%I AS VARCHAR)",
                         name, name);
    }
    return respelled.length > 0 ? respelled.text : NULL;
}

/* DuckDB skips the update of an interval to an equal one, such as from 30 days to 1 month. So such
 * rows are deleted and inserted before the merge. */
static ingot_status merge_intervals(ingot_connection *connection, const ingot_dml *dml,
                                    const char *respelled, const ingot_rows **result)
{
    ingot_scope *scope = connection->scope;
    ingot_dml *deletion = INGOT_CLONE(scope, ingot_dml, dml);
    deletion->match = ingot_sql(scope, "%Q AND %Q", dml->match, respelled);
    ingot_buffer values = ingot_new_buffer(scope);
    for (size_t i = 0; i < dml->update_columns.count; i++) {
        ingot_separate(&values, ", ");
        ingot_append_sql(&values, "source.%I AS %I", dml->update_columns.items[i],
                         dml->update_columns.items[i]);
    }
    const ingot_rows *moved = NULL;
    const ingot_rows *merged = NULL;
    INGOT_TRY(ingot_query(connection,
                          ingot_sql(scope,
                                    "CREATE TEMPORARY TABLE ingot_moved AS\n"
                                    "SELECT target.* REPLACE (%s)\n"
                                    "FROM %s AS target JOIN %s AS source ON %s%s",
                                    values.text, dml->target->sql, dml->source->sql,
                                    deletion->match, also(scope, dml->filter)),
                          &moved));
    if (moved->affected > 0) {
        ingot_queue(connection, delete_sql(scope, deletion));
        ingot_queue(connection,
                    ingot_sql(scope, "INSERT INTO %s BY NAME FROM temp.main.ingot_moved",
                              dml->target->sql));
    }
    ingot_queue(connection, "DROP TABLE temp.main.ingot_moved");
    INGOT_TRY(ingot_query(connection, merge_sql(scope, dml), &merged));
    *result = INGOT_MAKE(scope, ingot_rows, .affected = moved->affected + merged->affected);
    return INGOT_OK;
}

/* The value with each interval a microsecond off; NULL if it has none. A list is always written. */
static const char *shift(ingot_scope *scope, const char *value, const ingot_column *column)
{
    ingot_columns fields;
    ingot_buffer shifted = ingot_new_buffer(scope);
    if (column->family == INGOT_FAMILY_INTERVAL) {
        return ingot_sql(scope, "%s + to_microseconds(if(%s > INTERVAL 0 DAY, -1, 1))", value,
                         value);
    }
    const bool is_struct = duckdb_read_members(scope, column->type, &fields) == DUCKDB_STRUCT;
    for (size_t i = 0; is_struct && i < fields.count; i++) {
        const char *name = fields.items[i]->name;
        const char *field = shift(scope, ingot_sql(scope, "%s[%L]", value, name), fields.items[i]);
        if (field != NULL) {
            ingot_append_sql(&shifted, ", %I := %s", name, field);
        }
    }
    return shifted.length > 0 ? ingot_sql(scope, "struct_update(%s%s)", value, shifted.text) : NULL;
}

void duckdb_shift_intervals(ingot_connection *connection, const ingot_relation *target,
                            const ingot_relation *source, const char *key,
                            const ingot_column *column)
{
    ingot_scope *scope = connection->scope;
    const char *name = column->name;
    const char *shifted = shift(scope, ingot_sql(scope, "source.%I", name), column);
    if (shifted != NULL) {
        ingot_queue(connection,
                    ingot_sql(scope,
                              "MERGE INTO %s AS target USING %s AS source USING %s\n"
                              "WHEN MATCHED AND CAST(target.%I AS VARCHAR) <> CAST(source.%I AS "
                              "VARCHAR)\nTHEN UPDATE SET %I = %s",
                              target->sql, source->sql, key, name, name, name, shifted));
    }
}

ingot_status duckdb_write(ingot_connection *connection, const ingot_dml *dml,
                          const ingot_rows **result)
{
    if (dml->kind != INGOT_INSERT) {
        duckdb_load_indexes(connection, dml->target);
    }
    const char *respelled = has_respelled_interval(connection->scope, dml);
    if (respelled != NULL) {
        return merge_intervals(connection, dml, respelled, result);
    }
    *result = ingot_queue_query(connection, dml_sql(connection->scope, dml), NULL, 0);
    return INGOT_OK;
}
