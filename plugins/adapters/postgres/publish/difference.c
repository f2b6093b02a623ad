/*
 * Two rows are the same if their binary forms are. That tells 1.1 from 1.10 and "a" from "A" in
 * citext, and needs no equality, which json and point lack. Rows that repeat are numbered on each
 * side, so the third copy of a row is paired with the third. What finds no partner is deleted from
 * the table, or inserted into it.
 */
#include "publish/difference.h"

#include "catalog/types.h"
#include "change/freeze.h"
#include "wire/formats.h"
#include "wire/query.h"

/* clang-format off */

/* A ctid means nothing in a foreign table, and rules do not go with WITH. A refill empties the
 * tables that inherit from its own. */
enum { COLUMN_NAME, COLUMN_TYPE, IS_AUTOMATIC, HAS_DEFAULT, IS_BINARY, IS_COMPARABLE };
static const char comparison_query[] =
    "SELECT attname, format_type(atttypid, atttypmod),\n"
    "       attgenerated <> '' OR pg_get_serial_sequence($1, attname) IS NOT NULL,\n"
    "       atthasdef OR (SELECT typdefault IS NOT NULL FROM pg_type WHERE oid = atttypid),\n"
    "       " POSTGRES_HAS_BINARY_FORM("$1::text::regclass") ",\n"
    "       (SELECT has_table_privilege(oid, 'SELECT') AND NOT relhasrules\n"
    "               AND CASE relkind WHEN 'r' THEN NOT relhassubclass ELSE NOT EXISTS (\n"
    "                   SELECT FROM pg_partition_tree(c.oid)\n"
    "                   WHERE (SELECT relkind FROM pg_class WHERE oid = relid) = 'f') END\n"
    "        FROM pg_class AS c WHERE oid = $1::text::regclass)\n"
    "FROM pg_attribute\n"
    "WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped";

/* One side's rows. A long form is replaced by its SHA-256, to keep the sort narrow. A short
 * one is sorted sooner than it is hashed. */
static const char side_sql[] =
    "(SELECT part, place, form, row_number() OVER (PARTITION BY form) AS copy\n"
    "      FROM (SELECT part, place,\n"
    "                   CASE WHEN length(form) < 256 THEN form ELSE sha256(form) END AS form\n"
    "            FROM (SELECT tableoid AS part, ctid AS place, %s AS form\n"
    "                  FROM %s OFFSET 0) AS whole) AS brief)";

/* The rows that find no partner, and whether most of the new ones are among them. */
static const char odd_sql[] =
    "WITH ingot_odd AS MATERIALIZED (\n"
    "    SELECT old.part AS old_part, old.place AS old_place,\n"
    "           new.part AS new_part, new.place AS new_place\n"
    "    FROM %s AS old\n"
    "    FULL JOIN %s AS new USING (form, copy)\n"
    "    WHERE old.place IS NULL OR new.place IS NULL\n"
    "), ingot_most AS MATERIALIZED (\n"
    "    SELECT count(new_place) * 2 > (SELECT count(*) FROM %s) FROM ingot_odd\n"
    ")";

/* The counts in the INSERT's condition make the deletions come first, which frees unique values. */
static const char difference_sql[] =
    "%s, ingot_emptied AS (\n"
    "    DELETE FROM %s WHERE (TABLE ingot_most) RETURNING 1\n"
    "), ingot_deleted AS (\n"
    "    DELETE FROM %s AS target USING ingot_odd AS odd\n"
    "    WHERE NOT (TABLE ingot_most)\n"
    "      AND target.tableoid = odd.old_part AND target.ctid = odd.old_place\n"
    "    RETURNING 1\n"
    "), ingot_inserted AS (\n"
    "    INSERT INTO %s (%N) OVERRIDING SYSTEM VALUE\n"
    "    SELECT * FROM (\n"
    "        SELECT %N FROM %s WHERE (TABLE ingot_most)\n"
    "        UNION ALL\n"
    "        SELECT %N FROM %s\n"
    "        WHERE NOT (TABLE ingot_most)\n"
    "          AND (tableoid, ctid) IN (SELECT new_part, new_place FROM ingot_odd)\n"
    "    ) AS source\n"
    "    WHERE (SELECT count(*) FROM ingot_emptied) + (SELECT count(*) FROM ingot_deleted) >= 0\n"
    "    RETURNING 1\n"
    ")\n"
    "SELECT (SELECT count(*) FROM ingot_deleted) + (SELECT count(*) FROM ingot_inserted)";
/* clang-format on */

struct postgres_difference {
    const char *table;
    const char *staged;
    ingot_names written;
    const char *odd_rows; /* a WITH clause */
};

const ingot_rows *postgres_queue_comparison(ingot_connection *connection,
                                            const ingot_relation *table)
{
    return POSTGRES_ASK(connection, comparison_query, table->sql);
}

/*
 * Lists what each side has in each column. A column that the model does not write must be NULL, as
 * in a row just inserted, but a row that stays keeps the number that a sequence gave it. Returns
 * false if only an INSERT could tell what a column should hold.
 */
static bool list_values(const ingot_rows *columns, const ingot_names *written, ingot_buffer *old,
                        ingot_buffer *new)
{
    ingot_scope *scope = old->scope;
    for (size_t row = 0; row < columns->count; row++) {
        const char *name = ingot_cell(columns, row, COLUMN_NAME);
        const char *value = ingot_sql(scope, "%I", name);
        const bool is_written = ingot_contains(written, name);
        if (!is_written && postgres_boolean(columns, row, IS_AUTOMATIC)) {
            continue;
        }
        if (!is_written && postgres_boolean(columns, row, HAS_DEFAULT)) {
            return false;
        }
        ingot_separate(old, ", ");
        ingot_separate(new, ", ");
        ingot_append(old, is_written ? value : ingot_sql(scope, "num_nulls(%s)", value));
        ingot_append(
            new, is_written ? postgres_convert(scope, value, ingot_cell(columns, row, COLUMN_TYPE))
                            : "1");
    }
    return true;
}

static const char *side(ingot_scope *scope, const ingot_relation *relation, const char *values,
                        bool binary)
{
    const char *form =
        ingot_sql(scope, binary ? "record_send(ROW(%s))" : "textsend(ROW(%s)::text)", values);
    return ingot_sql(scope, side_sql, form, relation->sql);
}

const postgres_difference *postgres_plan_difference(ingot_connection *connection,
                                                    const ingot_relation *table,
                                                    const ingot_relation *staged,
                                                    const ingot_names *written,
                                                    const ingot_rows *comparison)
{
    ingot_scope *scope = connection->scope;
    ingot_buffer old = ingot_new_buffer(scope);
    ingot_buffer new = ingot_new_buffer(scope);
    if (comparison->count == 0 || !postgres_boolean(comparison, 0, IS_COMPARABLE) ||
        !list_values(comparison, written, &old, &new)) {
        return NULL;
    }
    /* Text stands in for a binary form, unless the session prints values with a loss. */
    const bool binary = postgres_boolean(comparison, 0, IS_BINARY);
    if (!binary && postgres_has_unusual_formats(postgres_session_of(connection))) {
        return NULL;
    }
    postgres_difference *difference = INGOT_NEW(scope, postgres_difference);
    *difference =
        (postgres_difference){table->sql, staged->sql, *written,
                              ingot_sql(scope, odd_sql, side(scope, table, old.text, binary),
                                        side(scope, staged, new.text, binary), staged->sql)};
    return difference;
}

const char *postgres_count_difference(ingot_scope *scope, const postgres_difference *difference,
                                      bool insertions_too)
{
    return ingot_sql(scope,
                     "%s\nSELECT CASE WHEN (TABLE ingot_most) THEN (SELECT count(*) FROM %s)\n"
                     "            ELSE count(old_place) END + %s FROM ingot_odd",
                     difference->odd_rows, difference->table,
                     insertions_too ? "count(new_place)" : "0");
}

const ingot_rows *postgres_write_difference(ingot_connection *connection,
                                            const postgres_difference *difference)
{
    const char *table = difference->table;
    const ingot_names *written = &difference->written;
    const char *sql =
        ingot_sql(connection->scope, difference_sql, difference->odd_rows, table, table, table,
                  written, written, difference->staged, written, difference->staged);
    /* Compiling so many steps takes longer than it saves. */
    ingot_queue(connection, "SET LOCAL jit = off");
    const ingot_rows *count = ingot_queue_query(connection, sql, NULL, 0);
    ingot_queue(connection, "SET LOCAL jit TO DEFAULT");
    return count;
}
