/* DML statements, and the join methods that suit the sizes of their two sides. */
#include "change/write.h"

#include "catalog/catalog.h"
#include "catalog/types.h"
#include "citus/distribution.h"
#include "citus/limits.h"
#include "wire/query.h"

/* Probing an index for each row of the source beats reading the whole target from this ratio on,
 * and below this size no plan is slow. The planner assumes cold disks, and switches far later. */
enum { TARGET_ROWS_PER_PROBE = 5, SMALL_TARGET_ROWS = 10000 };

/* Either condition may be NULL. */
static const char *both(ingot_scope *scope, const char *left, const char *right)
{
    if (left != NULL && right != NULL) {
        return ingot_sql(scope, "%Q AND %Q", left, right);
    }
    return left == NULL && right == NULL ? "true" : ingot_sql(scope, "%Q", left ? left : right);
}

static const char *insert_statement(ingot_scope *scope, const ingot_dml *dml)
{
    return ingot_sql(scope,
                     "INSERT INTO %s (%N) OVERRIDING SYSTEM VALUE\n"
                     "SELECT %s\n"
                     "FROM %s AS source",
                     dml->target->sql, &dml->columns, ingot_dml_values(scope, dml),
                     dml->source->sql);
}

/* FROM and WHERE for the rows that pass the filter and, given a source, meet the condition. */
static const char *touched_rows(ingot_scope *scope, const ingot_dml *dml, const char *condition)
{
    const char *matched = NULL;
    if (dml->source != NULL) {
        matched = ingot_sql(scope, "EXISTS (SELECT FROM %s AS source WHERE %s)",
                            citus_deleting_source(scope, dml), condition);
    }
    return ingot_sql(scope, "FROM %s AS target\nWHERE %s", dml->target->sql,
                     both(scope, dml->filter, matched));
}

static const char *delete_statement(ingot_scope *scope, const ingot_dml *dml)
{
    return ingot_sql(scope, "DELETE %s", touched_rows(scope, dml, both(scope, dml->match, NULL)));
}

const char *postgres_count_touched(ingot_scope *scope, const ingot_dml *dml)
{
    const char *differs = dml->kind == INGOT_DELETE ? NULL : dml->differs;
    return ingot_sql(scope, "SELECT count(*) %s",
                     touched_rows(scope, dml, both(scope, dml->match, differs)));
}

static const char *update_statement(ingot_scope *scope, const ingot_dml *dml)
{
    return ingot_sql(scope,
                     "UPDATE %s AS target\n"
                     "SET %s\n"
                     "FROM %s AS source\n"
                     "WHERE %s",
                     dml->target->sql, ingot_dml_assignments(scope, dml), dml->source->sql,
                     both(scope, both(scope, dml->match, dml->filter), dml->differs));
}

/* Does the work of a MERGE, for a table that takes none. */
static ingot_status update_then_insert(ingot_connection *connection, const ingot_dml *dml,
                                       const ingot_rows **result)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *updated = NULL;
    const ingot_rows *inserted = NULL;
    if (dml->update_columns.count > 0) {
        updated = ingot_queue_query(connection, update_statement(scope, dml), NULL, 0);
    }
    INGOT_TRY(
        ingot_query(connection,
                    ingot_sql(scope, "%s\nWHERE NOT EXISTS (SELECT FROM %s AS target WHERE %s)",
                              insert_statement(scope, dml), dml->target->sql,
                              both(scope, dml->match, dml->filter)),
                    &inserted));
    *result =
        INGOT_MAKE(scope, ingot_rows,
                   .affected = inserted->affected + (updated != NULL ? updated->affected : 0));
    return INGOT_OK;
}

/* Returns the condition under which a matched row is updated, or NULL if every one is. */
static const char *merge_condition(const ingot_dml *dml)
{
    for (size_t i = 0; i < dml->update_columns.count; i++) {
        const ingot_column *column =
            ingot_find_column(&dml->target->columns, dml->update_columns.items[i]);
        if (column != NULL && !citus_can_compare_in_merge(dml->target, column)) {
            return NULL;
        }
    }
    return dml->differs;
}

static const char *merge_statement(ingot_scope *scope, const ingot_dml *dml)
{
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "MERGE INTO %s AS target\nUSING %s AS source\nON %s\n", dml->target->sql,
                     dml->source->sql, both(scope, dml->match, dml->filter));
    if (dml->update_columns.count > 0) {
        ingot_append_sql(&sql, "WHEN MATCHED AND %s THEN\n    UPDATE SET %s\n",
                         both(scope, merge_condition(dml), NULL),
                         ingot_dml_assignments(scope, dml));
    }
    ingot_append_sql(&sql,
                     "WHEN NOT MATCHED THEN\n    INSERT (%N) OVERRIDING SYSTEM VALUE VALUES (%s)",
                     &dml->columns, ingot_dml_values(scope, dml));
    return sql.text;
}

/* Whether `match` is nothing but plain equalities of the keys, which an index can look up. */
static bool joins_plainly(ingot_scope *scope, const ingot_dml *dml)
{
    for (size_t i = 0; i < dml->keys.count; i++) {
        const char *key = dml->keys.items[i];
        const char *equality = postgres_equality_of(dml->target, key);
        if (strstr(dml->match, ingot_sql(scope, "target.%I %s source.%I", key, equality, key)) ==
            NULL) {
            return false;
        }
    }
    return dml->keys.count > 0 && strstr(dml->match, " OR ") == NULL;
}

static bool starts_with_keys(const ingot_names *index, const ingot_names *keys)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (i >= index->count || !ingot_contains(keys, index->items[i])) {
            return false;
        }
    }
    return true;
}

/* A value of a wider kind, such as a decimal against an integer column, cannot use its index. */
static bool keys_agree(const ingot_dml *dml)
{
    for (size_t i = 0; i < dml->keys.count; i++) {
        const ingot_column *target = ingot_find_column(&dml->target->columns, dml->keys.items[i]);
        const ingot_column *source = ingot_find_column(&dml->source->columns, dml->keys.items[i]);
        if (target == NULL || source == NULL || target->family != source->family ||
            (target->family != INGOT_FAMILY_INTEGER && !ingot_equal(target->type, source->type))) {
            return false;
        }
    }
    return true;
}

/* Without an index that surely serves, the nested loop that this forces would be quadratic. */
static bool should_probe_index(ingot_scope *scope, const ingot_dml *dml)
{
    const postgres_details *details = dml->target->adapter_data;
    if (details == NULL || dml->source == NULL || dml->match == NULL ||
        dml->source->kind == INGOT_QUERY || dml->source->rows < 0 ||
        dml->target->rows < SMALL_TARGET_ROWS ||
        dml->source->rows > dml->target->rows / TARGET_ROWS_PER_PROBE ||
        !joins_plainly(scope, dml) || !keys_agree(dml)) {
        return false;
    }
    for (size_t i = 0; i < details->index_keys.count; i++) {
        if (starts_with_keys(&details->index_keys.items[i], &dml->keys)) {
            return true;
        }
    }
    return false;
}

static const char *keyed_statement(ingot_scope *scope, const ingot_dml *dml)
{
    switch (dml->kind) {
    case INGOT_DELETE:
        return delete_statement(scope, dml);
    case INGOT_UPDATE:
        return update_statement(scope, dml);
    default:
        return merge_statement(scope, dml);
    }
}

/* The planner's settings to switch off for the statement; the list ends with NULL. */
static const char *const *unwanted_methods(ingot_scope *scope, const ingot_dml *dml)
{
    static const char *const none[] = {NULL};
    static const char *const all_but_probes[] = {"enable_hashjoin", "enable_mergejoin", "jit",
                                                 NULL};
    static const char *const all_but_sorting[] = {"enable_nestloop", "enable_hashjoin", "jit",
                                                  NULL};
    /* A merge's filter leaves about as many rows as its source has, whatever the statistics say. An
     * index gives them in order, and a hash of them would spill and then visit the table at random.
     */
    if (dml->kind == INGOT_MERGE && dml->filter != NULL) {
        return all_but_sorting;
    }
    return should_probe_index(scope, dml) ? all_but_probes : none;
}

static void set_methods(ingot_connection *connection, const char *const *names, const char *value)
{
    for (; *names != NULL; names++) {
        POSTGRES_QUEUE(connection, "SET LOCAL %s TO %s", *names, value);
    }
}

ingot_status postgres_write(ingot_connection *connection, const ingot_dml *dml,
                            const ingot_rows **result)
{
    if (dml->kind == INGOT_INSERT) {
        return citus_checked_insert(connection, citus_distribution_of(dml->target),
                                    insert_statement(connection->scope, dml), dml->source->sql,
                                    result);
    }
    if (dml->kind == INGOT_MERGE && !citus_allows_merge(dml->target)) {
        return update_then_insert(connection, dml, result);
    }
    const char *const *unwanted = unwanted_methods(connection->scope, dml);
    set_methods(connection, unwanted, "off");
    *result = ingot_queue_query(connection, keyed_statement(connection->scope, dml), NULL, 0);
    set_methods(connection, unwanted, "DEFAULT");
    return INGOT_OK;
}
