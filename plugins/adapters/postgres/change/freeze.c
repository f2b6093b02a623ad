/*
 * The steps, for the table and for each of its partitions:
 *
 *   1. Suspend what would refuse a TRUNCATE, hide rows, or take the reload for a change.
 *   2. Save the rows in an unlogged table, which no other session ever sees, and truncate.
 *   3. Copy them back through the client. A connection cannot copy both ways at once, and COPY
 *      FREEZE allows no open cursor, so they go in ranges of ctid that fit a few megabytes.
 *   4. Restore what was suspended.
 */
#include "change/freeze.h"

#include "catalog/names.h"
#include "readers/dumps.h"
#include "readers/old_readers.h"
#include "wire/copy.h"
#include "wire/formats.h"
#include "wire/query.h"

/* A position counts this many slots to a page. A page's further rows share its last slot. */
enum { SLOTS_PER_PAGE = 256, FIRST_SLOTS = 16 * SLOTS_PER_PAGE, GREATEST_GROWTH = 4 };
enum { USUAL_BYTES = 4 << 20, MOST_BYTES = 2 * USUAL_BYTES };

/* clang-format off */
#define MEMBERS \
    "WITH RECURSIVE member (oid) AS (\n" \
    "    SELECT $1::regclass::oid\n" \
    "    UNION SELECT inhrelid FROM pg_inherits JOIN member ON inhparent = member.oid\n" \
    ")\n"

static const char files_query[] =
    MEMBERS "SELECT array_agg(pg_relation_filenode(oid) ORDER BY oid) FROM member";

/* A subscriber that missed the TRUNCATE would get every row twice, and one that has a foreign key to
 * the table would refuse it. */
enum { PART_NAME, PART_COLUMNS, PART_IS_BINARY, PART_IS_FREE };
static const char parts_query[] =
    MEMBERS
    "SELECT c.oid::regclass,\n"
    "       concat((SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute\n"
    "               WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped\n"
    "                 AND attgenerated = '')),\n"
    "       " POSTGRES_HAS_BINARY_FORM("c.oid") ",\n"
    "       (SELECT bool_and(has_table_privilege(c.oid, privilege))\n"
    "        FROM unnest('{SELECT,INSERT,TRUNCATE}'::text[]) AS privilege)\n"
    "       AND NOT EXISTS (\n"
    "           SELECT FROM pg_constraint\n"
    "           WHERE confrelid = c.oid\n"
    "             AND ((SELECT relispartition FROM pg_class WHERE oid = $1::regclass)\n"
    "                  OR (SELECT NOT pg_has_role(relowner, 'USAGE')\n"
    "                             OR NOT has_schema_privilege(relnamespace, 'USAGE')\n"
    "                      FROM pg_class WHERE oid = conrelid)))\n"
    "       AND NOT EXISTS (\n"
    "           SELECT FROM pg_publication AS p, pg_get_publication_tables(p.pubname) AS t\n"
    "           WHERE t.relid = c.oid AND NOT p.pubtruncate\n"
    "              OR t.relid = c.oid AND EXISTS (SELECT FROM pg_constraint\n"
    "                                             WHERE confrelid = c.oid AND conrelid <> c.oid)\n"
    "              OR t.relid <> c.oid AND t.relid IN (SELECT pg_partition_ancestors(c.oid)))\n"
    "FROM member JOIN pg_class AS c USING (oid) WHERE c.relkind = 'r'";

/* Either statement may be NULL. Checks that are put off would stand in the way of ALTER TABLE. */
enum { SUSPEND, RESTORE };
static const char suspensions_query[] =
    MEMBERS
    ", rule AS (\n"
    "    SELECT *, conrelid::regclass AS holder, format('%s.%I', connamespace::regnamespace, conname) AS name,\n"
    "           contype IN ('f', 'c') AND (confrelid IN (TABLE member) OR NOT convalidated) AS goes\n"
    "    FROM pg_constraint\n"
    "    WHERE (conrelid IN (TABLE member) OR confrelid IN (TABLE member))\n"
    "      AND conparentid = 0 AND coninhcount = 0\n"
    ")\n"
    "SELECT suspend, restore FROM (\n"
    "    SELECT 1, format('SET CONSTRAINTS %s IMMEDIATE', name),\n"
    "           CASE WHEN condeferred THEN format('SET CONSTRAINTS %s DEFERRED', name) END\n"
    "    FROM rule WHERE condeferrable\n"
    "  UNION ALL\n"
    "    SELECT 2, NULL, format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, holder,\n"
    "                           obj_description(oid, 'pg_constraint'))\n"
    "    FROM rule WHERE goes\n"
    "  UNION ALL\n"
    "    SELECT 3, format('ALTER TABLE %s DROP CONSTRAINT %I', holder, conname),\n"
    "           format('ALTER TABLE %s ADD CONSTRAINT %I %s', holder, conname, pg_get_constraintdef(oid))\n"
    "    FROM rule WHERE goes\n"
    "  UNION ALL\n"
    "    SELECT 4, format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),\n"
    "           format('ALTER TABLE %s ENABLE %s TRIGGER %I', tgrelid::regclass,\n"
    "                  CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, tgname)\n"
    "    FROM pg_trigger JOIN pg_class AS c ON c.oid = tgrelid\n"
    "    WHERE tgrelid IN (TABLE member) AND relkind = 'r' AND NOT tgisinternal AND tgenabled <> 'D'\n"
    "  UNION ALL\n"
    "    SELECT 5, format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', oid::regclass),\n"
    "           format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', oid::regclass)\n"
    "    FROM member JOIN pg_class USING (oid) WHERE relforcerowsecurity\n"
    ") AS steps (turn, suspend, restore) ORDER BY turn";
/* clang-format on */

typedef struct reload {
    ingot_connection *connection;
    const char *table;
    const char *spare; /* holds the rows meanwhile */
    const char *columns;
    bool binary;
    ingot_buffer range; /* the rows of one range, if they came to at most MOST_BYTES */
} reload;

static const char *tid_at(ingot_scope *scope, int64_t position)
{
    return ingot_sql(scope, "(%D,%D)", position / SLOTS_PER_PAGE, position % SLOTS_PER_PAGE);
}

/* `*bytes` counts all rows of the range, kept or not. A single slot is kept whatever its size. */
static ingot_status read_range(reload *self, int64_t start, int64_t slots, size_t *bytes)
{
    ingot_connection *connection = self->connection;
    ingot_scope *scope = connection->scope;
    const postgres_session *session = postgres_session_of(connection);
    const bool switches_formats = !self->binary && postgres_has_unusual_formats(session);
    const char *query =
        ingot_sql(scope, "SELECT %s FROM %s WHERE ctid >= %L AND ctid < %L", self->columns,
                  self->spare, tid_at(scope, start), tid_at(scope, start + slots));
    const char *sql =
        ingot_sql(scope, "COPY (%s) TO STDOUT (FORMAT %s)",
                  switches_formats ? postgres_start_own_formats(connection, query) : query,
                  self->binary ? "binary" : "text");
    INGOT_TRY(postgres_start_copy(connection, sql));

    char *row = NULL;
    self->range.length = *bytes = 0;
    for (int length; (length = PQgetCopyData(session->link, &row, 0)) > 0; PQfreemem(row)) {
        *bytes += (size_t)length;
        if (*bytes <= MOST_BYTES || slots == 1) {
            ingot_append_bytes(&self->range, row, (size_t)length);
        }
    }
    INGOT_TRY(postgres_finish_copy(connection, sql));
    if (switches_formats) {
        postgres_end_own_formats(connection);
    }
    return INGOT_OK;
}

static ingot_status write_range(const reload *self)
{
    ingot_connection *connection = self->connection;
    const char *sql = ingot_sql(connection->scope, "COPY %s FROM STDIN (FORMAT %s, FREEZE)",
                                self->table, self->binary ? "binary" : "text");
    INGOT_TRY(postgres_start_copy(connection, sql));
    return postgres_end_copy(
        connection, sql, postgres_send_copy(connection, sql, self->range.text, self->range.length));
}

/* Each range is sized by the one before. One that proves too large is read again, narrower. Even an
 * empty table gets one COPY, which the server refuses if row security has hidden rows from us. */
static ingot_status copy_back(reload *self, int64_t pages)
{
    int64_t slots = FIRST_SLOTS;
    for (int64_t start = 0; start == 0 || start < pages * SLOTS_PER_PAGE;) {
        size_t bytes = 0;
        INGOT_TRY(read_range(self, start, slots, &bytes));
        if (bytes == self->range.length) {
            INGOT_TRY(write_range(self));
            start += slots;
        }
        slots = bytes < USUAL_BYTES / GREATEST_GROWTH ? slots * GREATEST_GROWTH
                                                      : slots * USUAL_BYTES / (int64_t)bytes;
        slots = slots > 0 ? slots : 1;
    }
    return INGOT_OK;
}

static ingot_status load_spare(reload *self)
{
    ingot_connection *connection = self->connection;
    POSTGRES_QUEUE(connection, "TRUNCATE ONLY %s", self->table);
    const ingot_rows *pages = POSTGRES_ASK(
        connection, "SELECT pg_relation_size($1) / current_setting('block_size')::bigint",
        self->spare);
    INGOT_TRY(ingot_flush(connection));

    ingot_scope *buffers = ingot_open_scope(connection->scope);
    self->range = ingot_new_buffer(buffers);
    const ingot_status status = copy_back(self, postgres_integer(pages, 0, 0));
    ingot_close_scope(buffers);
    return status;
}

static reload plan_reload(ingot_connection *connection, const ingot_rows *parts, size_t row,
                          const char *spare)
{
    return (reload){connection, ingot_cell(parts, row, PART_NAME), spare,
                    ingot_cell(parts, row, PART_COLUMNS),
                    postgres_boolean(parts, row, PART_IS_BINARY)};
}

static ingot_status reload_parts(ingot_connection *connection, const ingot_relation *table,
                                 const ingot_rows *parts)
{
    ingot_scope *scope = connection->scope;
    const char *spare = ingot_sql(scope, "%I.%I", table->schema,
                                  postgres_interim_name(scope, table->name, "freezing"));
    for (size_t row = 0; row < parts->count; row++) {
        reload work = plan_reload(connection, parts, row, spare);
        /* A scan that joined another in mid-table would change the order of the rows. */
        ingot_queue(connection, "SET LOCAL synchronize_seqscans = off");
        POSTGRES_QUEUE(connection, "CREATE UNLOGGED TABLE %s USING heap AS SELECT %s FROM ONLY %s",
                       spare, work.columns, work.table);
        ingot_queue(connection, "SET LOCAL synchronize_seqscans TO DEFAULT");
        INGOT_TRY(load_spare(&work));
        POSTGRES_QUEUE(connection, "DROP TABLE %s", spare);
    }
    return INGOT_OK;
}

static void queue_if_any(ingot_connection *connection, const char *sql)
{
    if (sql != NULL) {
        ingot_queue(connection, sql);
    }
}

static bool are_free(const ingot_rows *parts)
{
    for (size_t row = 0; row < parts->count; row++) {
        if (!postgres_boolean(parts, row, PART_IS_FREE)) {
            return false;
        }
    }
    return true;
}

ingot_status postgres_plan_freezing(ingot_connection *connection, const ingot_relation *table,
                                    bool *can_freeze)
{
    ingot_queue(connection, "SET LOCAL jit = off");
    const ingot_rows *parts = POSTGRES_ASK(connection, parts_query, table->sql);
    INGOT_TRY(ingot_execute(connection, "SET LOCAL jit TO DEFAULT"));
    *can_freeze = are_free(parts) && !postgres_session_of(connection)->saw_dump;
    return *can_freeze ? INGOT_OK : postgres_require_no_old_snapshots(connection);
}

ingot_status postgres_freeze(ingot_connection *connection, const ingot_relation *table)
{
    /* The planner takes these small queries for large ones, and would compile them. */
    ingot_queue(connection, "SET LOCAL jit = off");
    const ingot_rows *parts = POSTGRES_ASK(connection, parts_query, table->sql);
    const ingot_rows *steps = POSTGRES_ASK(connection, suspensions_query, table->sql);
    INGOT_TRY(ingot_execute(connection, "SET LOCAL jit TO DEFAULT"));
    if (!are_free(parts)) {
        return INGOT_OK;
    }
    for (size_t row = 0; row < steps->count; row++) {
        queue_if_any(connection, ingot_cell(steps, row, SUSPEND));
    }
    INGOT_TRY(reload_parts(connection, table, parts));
    for (size_t row = steps->count; row-- > 0;) {
        queue_if_any(connection, ingot_cell(steps, row, RESTORE));
    }
    return INGOT_OK;
}

ingot_status postgres_load_frozen(ingot_connection *connection, const ingot_relation *table,
                                  const ingot_relation *source, const ingot_names *columns)
{
    static const char are_simple[] =
        "SELECT bool_and(relkind = 'r' AND NOT relhassubclass) FROM pg_class\n"
        "WHERE oid IN ($1::regclass, $2::regclass)";
    ingot_queue(connection, "SET LOCAL jit = off");
    const ingot_rows *parts = POSTGRES_ASK(connection, parts_query, table->sql);
    const ingot_rows *simple = POSTGRES_ASK(connection, are_simple, table->sql, source->sql);
    INGOT_TRY(ingot_execute(connection, "SET LOCAL jit TO DEFAULT"));
    if (postgres_boolean(simple, 0, 0) && postgres_boolean(parts, 0, PART_IS_FREE)) {
        reload work = plan_reload(connection, parts, 0, source->sql);
        return load_spare(&work);
    }
    POSTGRES_QUEUE(connection, "TRUNCATE %s", table->sql);
    POSTGRES_QUEUE(connection, "INSERT INTO %s (%N) SELECT %N FROM %s", table->sql, columns,
                   columns, source->sql);
    return postgres_freeze(connection, table);
}

const ingot_rows *postgres_queue_files(ingot_connection *connection, const ingot_relation *table)
{
    return POSTGRES_ASK(connection, files_query, table->sql);
}

ingot_status postgres_freeze_if_rewritten(ingot_connection *connection, const ingot_relation *table,
                                          const ingot_rows *before)
{
    if (before == NULL) {
        return INGOT_OK;
    }
    const ingot_rows *after = postgres_queue_files(connection, table);
    INGOT_TRY(ingot_flush(connection));
    if (ingot_equal(ingot_cell(before, 0, 0), ingot_cell(after, 0, 0))) {
        return INGOT_OK;
    }
    /* Constraints that are suspended come back as other objects. */
    postgres_protect_dumps(connection, table);
    return postgres_freeze(connection, table);
}
