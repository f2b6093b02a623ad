#include "replication/ddl.h"

#include "catalog/shape.h"
#include "replication/alterations.h"
#include "wire/error.h"
#include "wire/query.h"

/* clang-format off */

#define OUR_LOCKS \
    "SELECT relation FROM pg_lock_status()\n" \
    "WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock' AND relation IS NOT NULL"

/* A subscriber gets no generated column, and a partition's rows under the name of its root if the
 * publication says so. Parents come before their partitions. */
enum { SCHEMA, NAME, KEY, PARTITION_OF, PARTITION_BY, PUBLICATION, IDENTITY, COLUMN, TYPE };
static const char outlines_sql[] =
    "SELECT t.schema, t.name, t.key, t.partition_of, t.partition_by, t.publication, t.oid,\n"
    "       a.attname, format_type(a.atttypid, a.atttypmod)\n"
    "FROM (SELECT c.oid, c.relname AS name, c.relispartition,\n"
    "             (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace) AS schema,\n"
    "             (SELECT pg_get_constraintdef(oid) FROM pg_constraint\n"
    "              WHERE conrelid = c.oid AND contype = 'p' AND is_ours) AS key,\n"
    "             (SELECT format('PARTITION OF %%s %%s',\n"
    "                            (pg_identify_object(c.tableoid, inhparent, 0)).identity,\n"
    "                            pg_get_expr(c.relpartbound, 0))\n"
    "              FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition) AS partition_of,\n"
    "             CASE WHEN is_ours THEN 'PARTITION BY ' || pg_get_partkeydef(c.oid) END\n"
    "                 AS partition_by,\n"
    "             (SELECT min(pubname::text) FROM pg_publication AS p\n"
    "              WHERE NOT (p.pubviaroot AND c.relispartition) AND " POSTGRES_COVERS("c") "\n"
    "                AND NOT EXISTS (SELECT FROM pg_publication_rel\n"
    "                                WHERE prpubid = p.oid AND prrelid = c.oid\n"
    "                                  AND prattrs IS NOT NULL)) AS publication\n"
    "      FROM (SELECT tableoid, *, oid IN (" OUR_LOCKS ") AS is_ours FROM pg_class\n"
    "            WHERE relkind IN ('r', 'p') AND oid >= 16384) AS c\n"
    "      WHERE %s OFFSET 0) AS t\n"
    "LEFT JOIN pg_attribute AS a\n"
    "    ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''\n"
    "ORDER BY t.relispartition, t.oid, a.attnum";

/* clang-format on */

const char *postgres_outlines_query(ingot_scope *scope, const char *condition)
{
    return ingot_sql(scope, outlines_sql, condition);
}

static const char *copy_cell(ingot_scope *scope, const ingot_rows *rows, size_t row, size_t column)
{
    return ingot_copy(scope, ingot_cell(rows, row, column));
}

static postgres_outline *start_outline(ingot_scope *scope, const ingot_rows *rows, size_t row)
{
    ingot_relation *table = ingot_new_relation(scope, copy_cell(scope, rows, row, SCHEMA),
                                               copy_cell(scope, rows, row, NAME));
    table->identity = copy_cell(scope, rows, row, IDENTITY);
    postgres_outline *outline = INGOT_NEW(scope, postgres_outline);
    *outline = (postgres_outline){.table = table,
                                  .key = copy_cell(scope, rows, row, KEY),
                                  .partition_of = copy_cell(scope, rows, row, PARTITION_OF),
                                  .partition_by = copy_cell(scope, rows, row, PARTITION_BY),
                                  .publication = copy_cell(scope, rows, row, PUBLICATION)};
    return outline;
}

postgres_outlines postgres_read_outlines(ingot_scope *scope, const ingot_rows *rows)
{
    postgres_outlines outlines = {0};
    postgres_outline *last = NULL;
    for (size_t row = 0; row < rows->count; row++) {
        if (last == NULL || !ingot_equal(last->table->identity, ingot_cell(rows, row, IDENTITY))) {
            last = start_outline(scope, rows, row);
            INGOT_PUSH(scope, outlines, last);
        }
        if (ingot_cell(rows, row, COLUMN) != NULL) {
            INGOT_PUSH(scope, last->columns,
                       INGOT_MAKE(scope, ingot_column, .name = copy_cell(scope, rows, row, COLUMN),
                                  .type = copy_cell(scope, rows, row, TYPE)));
        }
    }
    return outlines;
}

static void add_schema(ingot_scope *scope, const ingot_relation *table, ingot_names *ddl)
{
    const char *sql = ingot_sql(scope, "CREATE SCHEMA IF NOT EXISTS %I;", table->schema);
    if (!ingot_contains(ddl, sql)) {
        INGOT_PUSH(scope, *ddl, sql);
    }
}

static const char *table_body(ingot_scope *scope, const postgres_outline *outline)
{
    if (outline->partition_of != NULL) {
        return outline->partition_of;
    }
    ingot_buffer elements = ingot_new_buffer(scope);
    for (size_t i = 0; i < outline->columns.count; i++) {
        const ingot_column *column = outline->columns.items[i];
        ingot_separate(&elements, ", ");
        ingot_append_sql(&elements, "%I %s", column->name, column->type);
    }
    if (outline->key != NULL) {
        ingot_append_sql(&elements, ", %s", outline->key);
    }
    return ingot_sql(scope, "(%s)", elements.text);
}

static void add_table(ingot_scope *scope, const postgres_outline *outline, ingot_names *ddl)
{
    const bool divided = outline->partition_by != NULL;
    add_schema(scope, outline->table, ddl);
    INGOT_PUSH(scope, *ddl,
               ingot_sql(scope, "CREATE TABLE %s %s%s%s;", outline->table->sql,
                         table_body(scope, outline), divided ? " " : "",
                         divided ? outline->partition_by : ""));
}

void postgres_add_ddl(ingot_scope *scope, const ingot_columns *before,
                      const postgres_outline *after, ingot_names *ddl)
{
    if (before == NULL) {
        add_table(scope, after, ddl);
        return;
    }
    /* A partition's columns change with its parent's. */
    for (size_t i = 0; after->partition_of == NULL && i < after->columns.count; i++) {
        const ingot_column *column = after->columns.items[i];
        const char *sql = postgres_column_ddl(scope, after->table,
                                              ingot_find_column(before, column->name), column);
        if (sql != NULL) {
            INGOT_PUSH(scope, *ddl, sql);
        }
    }
}

ingot_status postgres_require_ddl(ingot_connection *connection, const ingot_relation *table,
                                  const char *publication, const ingot_names *ddl)
{
    ingot_scope *scope = connection->scope;
    if (ddl->count == 0) {
        return INGOT_OK;
    }
    const char *statements = ingot_join(scope, ddl, "\n");
    if (connection->settings->allow_published_ddl) {
        ingot_connection_log(connection, INGOT_LOG_NOTICE,
                             "subscribers of publication \"%s\" need this DDL:\n%s", publication,
                             statements);
        return INGOT_OK;
    }
    ingot_fail(
        scope, POSTGRES_PUBLISHED_DDL,
        "\"%s\" needs DDL that publication \"%s\" does not carry, so a subscriber would halt",
        ingot_display(scope, table), publication);
    ingot_detail(scope, "Run this on each subscriber first:\n%s", statements);
    return ingot_hint(
        scope, "`ingot plan --allow-published-ddl` lists the DDL of every model. Once it has "
               "run there, build with --allow-published-ddl, and for new tables then run "
               "ALTER SUBSCRIPTION ... REFRESH PUBLICATION");
}

ingot_status postgres_admit_table(ingot_connection *connection, const ingot_relation *destination,
                                  const ingot_relation *staged, const postgres_coverage *coverage)
{
    ingot_scope *scope = connection->scope;
    /* A watch that is on will list this table together with the others of its transaction. */
    if (!coverage->subscribed || postgres_session_of(connection)->watch != NULL) {
        return INGOT_OK;
    }
    const ingot_rows *rows = NULL;
    const char *is_staged = ingot_sql(scope, "c.oid = %L::regclass", staged->sql);
    POSTGRES_QUEUE(connection, "LOCK TABLE %s", staged->sql);
    INGOT_TRY(ingot_query(connection, postgres_outlines_query(scope, is_staged), &rows));

    ingot_names ddl = {0};
    const postgres_outlines outlines = postgres_read_outlines(scope, rows);
    if (outlines.count > 0) {
        outlines.items[0]->table = destination;
        add_table(scope, outlines.items[0], &ddl);
    }
    return postgres_require_ddl(connection, destination, coverage->publication, &ddl);
}

ingot_status postgres_admit_alteration(ingot_connection *connection,
                                       const ingot_alteration *alteration, bool replaces_rows,
                                       postgres_coverage *coverage)
{
    ingot_names ddl = {0};
    INGOT_TRY(postgres_find_coverage(connection, alteration->table, coverage));
    INGOT_TRY(postgres_add_alteration_ddl(connection, alteration, replaces_rows, coverage, &ddl));
    return postgres_require_ddl(connection, alteration->table, coverage->publication, &ddl);
}

ingot_status postgres_admit_definition(ingot_connection *connection, const ingot_relation *table,
                                       const char *definition)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = postgres_queue_coverage(connection, table);
    INGOT_TRY(ingot_flush(connection));
    const postgres_coverage coverage = postgres_read_coverage(rows);
    ingot_names ddl = {0};
    if (coverage.subscribed) {
        add_schema(scope, table, &ddl);
        INGOT_PUSH(scope, ddl, ingot_sql(scope, "%s;", definition));
    }
    return postgres_require_ddl(connection, table, coverage.publication, &ddl);
}

static ingot_status add_forecast(ingot_connection *connection, const ingot_forecast *forecast,
                                 postgres_coverage *coverage, ingot_names *ddl)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *table = forecast->destination;
    if (table->kind != INGOT_TABLE && forecast->columns.count > 0) {
        add_table(scope, &(postgres_outline){table, forecast->columns}, ddl);
    } else if (table->kind != INGOT_TABLE && forecast->replaces) {
        INGOT_PUSH(scope, *ddl,
                   ingot_sql(scope, "-- CREATE TABLE %s, whose columns only its build can tell",
                             table->sql));
    } else if (table->kind == INGOT_TABLE) {
        const postgres_shape shape = postgres_compare_columns(
            scope, &table->columns,
            forecast->columns.count > 0 ? &forecast->columns : &table->columns);
        const ingot_alteration alteration = {.size = sizeof alteration,
                                             .table = table,
                                             .add = shape.added,
                                             .drop = shape.removed,
                                             .retype = shape.retyped,
                                             .drop_indexes = forecast->drop_indexes};
        return postgres_add_alteration_ddl(connection, &alteration, forecast->replaces, coverage,
                                           ddl);
    }
    return INGOT_OK;
}

ingot_status postgres_foresee_ddl(ingot_connection *connection, const ingot_forecast *forecast)
{
    const ingot_relation *table = forecast->destination;

    postgres_coverage coverage;
    ingot_names ddl = {0};
    INGOT_TRY(postgres_find_coverage(connection, table, &coverage));
    if (coverage.subscribed && forecast->kind == INGOT_TABLE) {
        INGOT_TRY(add_forecast(connection, forecast, &coverage, &ddl));
    }
    return postgres_require_ddl(connection, table, coverage.publication, &ddl);
}

ingot_status postgres_warn_of_copies(ingot_connection *connection, const ingot_relation *table)
{
    postgres_coverage coverage = {0};
    if (table->kind == INGOT_TABLE) {
        INGOT_TRY(postgres_find_coverage(connection, table, &coverage));
    }
    if (coverage.subscribed && !coverage.partition) {
        ingot_connection_log(
            connection, INGOT_LOG_NOTICE,
            "subscribers of publication \"%s\" keep their copy of the table \"%s\": "
            "unless it is made again, drop it there once they have caught up",
            coverage.publication, ingot_display(connection->scope, table));
    }
    return INGOT_OK;
}
