/*
 * One definition has many spellings. So the key is added to an empty temporary copy of the table,
 * and the engine prints both its definition and those of the table's own.
 */
#include "catalog/keys.h"

#include "catalog/catalog.h"

#define TRIAL "ingot_key_trial"

/* Each gives the definitions of every table's, as `definition`. */
static const char indexes[] =
    "SELECT *, concat(is_unique, lower(expressions)) AS definition FROM duckdb_indexes()";
static const char constraints[] =
    "SELECT *, lower(constraint_text) AS definition FROM duckdb_constraints()\n"
    "WHERE constraint_type <> 'NOT NULL'";

static ingot_status try_key(ingot_connection *connection, const ingot_relation *table,
                            const ingot_key *key, bool *present)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *equal = NULL;

    ingot_queue(connection,
                key->is_index ? ingot_sql(scope, "CREATE %sINDEX " TRIAL "_index ON " TRIAL " %s",
                                          key->unique ? "UNIQUE " : "", key->definition)
                              : ingot_sql(scope, "ALTER TABLE " TRIAL " ADD %s", key->definition));
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope,
                  "WITH known AS MATERIALIZED %Q\n"
                  "SELECT 1 FROM known AS old JOIN known AS new USING (definition)\n"
                  "WHERE new.database_name = 'temp' AND new.table_name = '" TRIAL "'\n"
                  "  AND old.database_name = current_database()\n"
                  "  AND lower(old.schema_name) = lower(%L) AND lower(old.table_name) = lower(%L)",
                  key->is_index ? indexes : constraints, table->schema, table->name),
        &equal));
    *present = equal->count > 0;
    return INGOT_OK;
}

ingot_status duckdb_has_key(ingot_connection *connection, const ingot_key *key, bool *present)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *table = NULL;
    duckdb_attachments attached;

    *present = false;
    INGOT_TRY(duckdb_resolve(connection, key->table, &table));
    INGOT_TRY(duckdb_read_attachments(connection, table, &attached));
    if (attached.indexes.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_execute(connection, ingot_sql(scope,
                                                  "CREATE OR REPLACE TEMPORARY TABLE " TRIAL
                                                  " AS FROM %s LIMIT 0",
                                                  table->sql)));
    const ingot_status status = try_key(connection, table, key, present);
    if (status != INGOT_OK && status != INGOT_FAILED) {
        return status;
    }
    /* If the definition is faulty, the hook itself will say so, unless its transaction has ended.
     */
    ingot_error *cause = scope->error;
    const ingot_status dropped = ingot_execute(connection, "DROP TABLE temp." TRIAL);
    scope->error = dropped == INGOT_OK ? NULL : status == INGOT_FAILED ? cause : scope->error;
    return dropped;
}
