#include "publish/references.h"

#include "catalog/shape.h"
#include "catalog/types.h"
#include "change/write.h"
#include "citus/distribution.h"
#include "citus/header.h"
#include "citus/limits.h"
#include "wire/error.h"
#include "wire/query.h"

/* clang-format off */
#define NAMES_IN_ORDER(relation, numbers) \
    "ARRAY(SELECT attname FROM pg_attribute\n" \
    "      WHERE attrelid = " relation " AND attnum = ANY (" numbers ")\n" \
    "      ORDER BY array_position(" numbers ", attnum))"

/* A key to a partition is listed once for the partition too, and then counts. */
static const char references_query[] =
    "SELECT json_build_object(\n"
    "    'name', k.conname, 'child', k.conrelid::regclass, 'from_itself', k.conrelid = k.confrelid,\n"
    "    'child_columns', " NAMES_IN_ORDER("k.conrelid", "k.conkey") ",\n"
    "    'key', " NAMES_IN_ORDER("k.confrelid", "k.confkey") ",\n"
    "    'readable', has_table_privilege(k.conrelid, 'SELECT') AND NOT row_security_active(k.conrelid)\n"
    "        AND has_schema_privilege(k.connamespace, 'USAGE'),\n"
    "    'waits', k.confdeltype = 'a',\n"
    "    'acts', k.confdeltype NOT IN ('a', 'r') OR k.confupdtype NOT IN ('a', 'r'))\n"
    "FROM pg_constraint AS k\n"
    "WHERE k.contype = 'f'\n"
    "  AND k.confrelid = ANY (ARRAY(SELECT relid FROM pg_partition_tree($1)) || $1::regclass)\n"
    "ORDER BY (SELECT indisprimary FROM pg_index WHERE indexrelid = k.conindid) DESC, k.oid";
/* clang-format on */

const ingot_rows *postgres_queue_references(ingot_connection *connection,
                                            const ingot_relation *table)
{
    return POSTGRES_ASK(connection, references_query, table->sql);
}

ingot_status postgres_read_references(ingot_scope *scope, const ingot_rows *rows,
                                      postgres_references *references)
{
    *references = (postgres_references){0};
    for (size_t row = 0; row < rows->count; row++) {
        ingot_value *fact = NULL;
        INGOT_TRY(ingot_from_json(scope, ingot_cell(rows, row, 0), &fact));
        INGOT_PUSH(
            scope, *references,
            (postgres_reference){.name = ingot_get_text(fact, "name", ""),
                                 .child = ingot_get_text(fact, "child", ""),
                                 .child_columns = ingot_get_names(scope, fact, "child_columns"),
                                 .key = ingot_get_names(scope, fact, "key"),
                                 .from_itself = ingot_get_boolean(fact, "from_itself", false),
                                 .readable = ingot_get_boolean(fact, "readable", false),
                                 .waits = ingot_get_boolean(fact, "waits", false),
                                 .acts = ingot_get_boolean(fact, "acts", false)});
    }
    return INGOT_OK;
}

/* Pairs each of the target's columns with the like one of `alias`. */
static const char *equalities(ingot_scope *scope, const ingot_relation *target,
                              const ingot_names *target_columns, const char *alias,
                              const ingot_names *columns)
{
    ingot_buffer sql = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&sql, " AND ");
        ingot_append_sql(&sql, "target.%I %s %s.%I", target_columns->items[i],
                         postgres_equality_of(target, target_columns->items[i]), alias,
                         columns->items[i]);
    }
    return sql.text;
}

static const char *row_text(ingot_scope *scope, const char *alias, const ingot_names *columns)
{
    ingot_buffer sql = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&sql, ", ");
        ingot_append_sql(&sql, "%s.%I", alias, columns->items[i]);
    }
    return ingot_sql(scope, "ROW(%s)::text", sql.text);
}

/*
 * Fails if a row that is referred to would be deleted, or would change the columns referred to.
 * Where the child cannot be read, a key that refuses is left to do so itself, and for one that acts
 * every row counts as referred to.
 */
static ingot_status check_reference(ingot_connection *connection, const ingot_relation *table,
                                    const ingot_relation *staged, const char *match,
                                    const postgres_reference *reference)
{
    ingot_scope *scope = connection->scope;
    if (reference->from_itself || (!reference->readable && !reference->acts)) {
        return INGOT_OK;
    }
    const char *referred = ingot_sql(scope, "ROW(%N) IS NOT NULL", &reference->key);
    if (reference->readable) {
        referred = ingot_sql(
            scope, "EXISTS (SELECT FROM %s AS child WHERE %s)", reference->child,
            equalities(scope, table, &reference->key, "child", &reference->child_columns));
    }
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope,
                  "SELECT %s FROM %s AS target\n"
                  "WHERE NOT EXISTS (SELECT FROM %s AS source WHERE %s AND %s)\n"
                  "  AND %s\n"
                  "LIMIT 1",
                  row_text(scope, "target", &reference->key), table->sql, staged->sql, match,
                  equalities(scope, table, &reference->key, "source", &reference->key), referred),
        &rows));
    if (rows->count == 0) {
        return INGOT_OK;
    }
    ingot_fail(scope, "refill_refused",
               "the new rows of %s lack the key (%s)=%s, which foreign key \"%s\" of %s %s to",
               ingot_display(scope, table), ingot_join(scope, &reference->key, ", "),
               ingot_cell(rows, 0, 0), reference->name, reference->child,
               reference->readable ? "refers" : "may refer");
    return ingot_hint(scope,
                      "keep that row in the model, or first delete the rows that refer to it");
}

static ingot_status check_references(ingot_connection *connection, const ingot_relation *table,
                                     const ingot_relation *staged, const char *match,
                                     const postgres_references *references,
                                     const ingot_names *columns)
{
    ingot_scope *scope = connection->scope;
    for (size_t i = 0; i < references->count; i++) {
        const postgres_reference *reference = &references->items[i];
        const ingot_names missing = postgres_names_without(scope, &reference->key, columns);
        if (missing.count > 0) {
            ingot_fail(
                scope, "refill_refused",
                "foreign key \"%s\" of %s refers to column \"%s\" of %s, which the model does "
                "not write",
                reference->name, reference->child, missing.items[0], ingot_display(scope, table));
            return ingot_hint(scope, "add the column to the query, or drop the foreign key");
        }
        INGOT_TRY(check_reference(connection, table, staged, match, reference));
    }
    return INGOT_OK;
}

static ingot_status merge_by_key(ingot_connection *connection, const ingot_relation *table,
                                 const ingot_relation *staged,
                                 const postgres_references *references, const ingot_names *columns,
                                 const ingot_names *updatable, int64_t *count)
{
    ingot_scope *scope = connection->scope;
    const ingot_names *key = &references->items[0].key;
    const char *match = equalities(scope, table, key, "source", key);

    /* A MERGE on the workers cannot convert a row to text, so there every row is written. */
    const bool on_workers = citus_is_on_workers(citus_distribution_of(table));
    const char *differs = on_workers
                              ? NULL
                              : ingot_sql(scope, "%s <> %s", row_text(scope, "target", updatable),
                                          row_text(scope, "source", updatable));
    const ingot_dml merge = {.size = sizeof merge,
                             .kind = INGOT_MERGE,
                             .target = table,
                             .source = staged,
                             .columns = *columns,
                             .update_columns = postgres_names_without(scope, updatable, key),
                             .keys = *key,
                             .match = match,
                             .differs = differs};
    const char *remove = ingot_sql(
        scope, "DELETE FROM %s AS target WHERE NOT EXISTS (SELECT FROM %s AS source WHERE %s)",
        table->sql, staged->sql, match);

    /* Deleting first frees unique values for other rows. But where rows refer to rows of the same
     * table, they must first come to refer to their new parents. */
    bool from_itself = false;
    for (size_t i = 0; i < references->count; i++) {
        from_itself |= references->items[i].from_itself;
    }
    const char *keyless =
        ingot_sql(scope, "DELETE FROM %s WHERE NOT ROW(%N) IS NOT NULL", table->sql, key);
    enum { FIRST_DELETION, INSERTION, MERGE, LAST_DELETION, STEPS };
    const ingot_rows *results[STEPS] = {
        ingot_queue_query(connection, from_itself ? keyless : remove, NULL, 0)};
    /* A merge into a reference table updates before it inserts, and so ahead of new parents. */
    if (from_itself && !citus_allows_merge(table)) {
        ingot_dml insertion = merge;
        insertion.update_columns.count = 0;
        INGOT_TRY(postgres_write(connection, &insertion, &results[INSERTION]));
    }
    INGOT_TRY(postgres_write(connection, &merge, &results[MERGE]));
    if (from_itself) {
        results[LAST_DELETION] = ingot_queue_query(
            connection, ingot_sql(scope, "%s AND ROW(%N) IS NOT NULL", remove, key), NULL, 0);
    }
    INGOT_TRY(ingot_flush(connection));
    *count = 0;
    for (size_t i = 0; i < STEPS; i++) {
        *count += results[i] != NULL ? results[i]->affected : 0;
    }
    return INGOT_OK;
}

/* One statement deletes the rows that differ and then inserts them, which the count enforces. A
 * foreign key with NO ACTION looks only at the end of a statement. */
static ingot_status reinsert_rows(ingot_connection *connection, const ingot_relation *table,
                                  const ingot_relation *staged, const char *match,
                                  const ingot_names *columns, int64_t *count)
{
    static const char reinsertion_sql[] =
        "WITH ingot_deleted AS (\n"
        "    DELETE FROM %s AS target WHERE NOT EXISTS (SELECT FROM %s AS source WHERE %s)\n"
        "    RETURNING 1\n"
        "), ingot_inserted AS (\n"
        "    INSERT INTO %s (%N) OVERRIDING SYSTEM VALUE SELECT %N FROM %s AS source\n"
        "    WHERE NOT EXISTS (SELECT FROM %s AS target WHERE %s)\n"
        "      AND (SELECT count(*) FROM ingot_deleted) >= 0\n"
        "    RETURNING 1\n"
        ")\n"
        "SELECT (SELECT count(*) FROM ingot_deleted) + (SELECT count(*) FROM ingot_inserted)";
    ingot_scope *scope = connection->scope;
    const char *same = ingot_sql(scope, "%s AND %s = %s", match, row_text(scope, "target", columns),
                                 row_text(scope, "source", columns));
    const ingot_rows *written = NULL;
    INGOT_TRY(ingot_query(connection,
                          ingot_sql(scope, reinsertion_sql, table->sql, staged->sql, same,
                                    table->sql, columns, columns, staged->sql, table->sql, same),
                          &written));
    *count = postgres_integer(written, 0, 0);
    return INGOT_OK;
}

/* Sets to NULL each unique value that is about to change, so that another row can take it. */
static ingot_status free_unique_values(ingot_connection *connection, const ingot_relation *table,
                                       const ingot_relation *staged, const char *match,
                                       const ingot_names *updatable)
{
    static const char columns_query[] =
        "SELECT DISTINCT attname FROM pg_index\n"
        "JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)\n"
        "WHERE indrelid = $1::regclass AND (indisunique OR indisexclusion) AND NOT attnotnull\n"
        "  AND NOT EXISTS (SELECT FROM pg_constraint\n"
        "                  WHERE confrelid = indrelid AND attnum = ANY (confkey))";
    const ingot_rows *rows = POSTGRES_ASK(connection, columns_query, table->sql);
    INGOT_TRY(ingot_flush(connection));
    for (size_t row = 0; row < rows->count; row++) {
        const char *column = ingot_cell(rows, row, 0);
        if (ingot_contains(updatable, column)) {
            POSTGRES_QUEUE(connection,
                           "UPDATE %s AS target SET %I = NULL FROM %s AS source\n"
                           "WHERE %s AND target.%I::text IS DISTINCT FROM source.%I::text",
                           table->sql, column, staged->sql, match, column, column);
        }
    }
    return INGOT_OK;
}

/* The server checks another unique index row by row, and so refuses a value that moves from one row
 * to another. Only then are the rows written in a way that triggers can tell from a plain merge. */
ingot_status postgres_refill_by_key(ingot_connection *connection, const ingot_relation *table,
                                    const ingot_relation *staged,
                                    const postgres_references *references,
                                    const ingot_names *columns, const ingot_names *updatable,
                                    int64_t *count)
{
    ingot_scope *scope = connection->scope;
    const ingot_names *key = &references->items[0].key;
    const char *match = equalities(scope, table, key, "source", key);
    INGOT_TRY(check_references(connection, table, staged, match, references, columns));

    INGOT_TRY(ingot_connection_begin(connection, 0));
    const ingot_status status = ingot_connection_end(
        connection, merge_by_key(connection, table, staged, references, columns, updatable, count));
    if (status != INGOT_FAILED || !(postgres_failed_with(scope, SQLSTATE_UNIQUE_VIOLATION) ||
                                    postgres_failed_with(scope, SQLSTATE_EXCLUSION_VIOLATION))) {
        return status;
    }
    scope->error = NULL;
    bool all_wait = citus_allows_writes_in_one_statement(connection);
    for (size_t i = 0; i < references->count; i++) {
        all_wait &= references->items[i].waits;
    }
    if (all_wait) {
        return reinsert_rows(connection, table, staged, match, columns, count);
    }
    INGOT_TRY(free_unique_values(connection, table, staged, match, updatable));
    return merge_by_key(connection, table, staged, references, columns, updatable, count);
}
