#include "replication/coverage.h"

#include "catalog/catalog.h"
#include "catalog/names.h"
#include "wire/query.h"

/* clang-format off */

enum { HAS_ANY, COVERS_DESTINATION, COVERS_STATE };
static const char publications_query[] =
    "SELECT true, bool_or(" POSTGRES_COVERS_SCHEMA("to_regnamespace(quote_ident($1))") "),\n"
    "       bool_or(" POSTGRES_COVERS_SCHEMA("to_regnamespace(quote_ident($2))") ")\n"
    "FROM pg_publication AS p HAVING count(*) > 0";

/* The base types beneath the table's domains, arrays and composites. */
#define BASE_TYPES \
    "SELECT atttypid FROM pg_attribute\n" \
    "WHERE attrelid = (TABLE target) AND attnum > 0 AND NOT attisdropped\n" \
    "UNION\n" \
    "SELECT unnest(ARRAY[t.typbasetype, CASE t.typcategory WHEN 'A' THEN t.typelem END]\n" \
    "              || ARRAY(SELECT atttypid FROM pg_attribute\n" \
    "                       WHERE attrelid = t.typrelid AND attnum > 0))\n" \
    "FROM used JOIN pg_type AS t USING (oid)"

/* A subscriber takes equality from a default operator class, which varchar borrows from text. */
#define LACKS_EQUALITY \
    "t.typtype = 'b' AND t.typcategory <> 'A' AND NOT EXISTS (\n" \
    "    SELECT FROM pg_opclass\n" \
    "    WHERE opcdefault AND opcmethod IN (SELECT oid FROM pg_am WHERE amname IN ('btree', 'hash'))\n" \
    "      AND (opcintype = t.oid OR opcintype IN (\n" \
    "           SELECT casttarget FROM pg_cast\n" \
    "           WHERE castsource = t.oid AND castmethod = 'b' AND castcontext = 'i')))"

/* Under REPLICA IDENTITY FULL, a subscriber still looks rows up by its primary key. */
#define HAS_KEY \
    "EXISTS (SELECT FROM pg_index\n" \
    "        WHERE indrelid = m.oid AND indisvalid AND indimmediate\n" \
    "          AND CASE m.relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false\n" \
    "                                  ELSE indisprimary END)"

enum {
    PUBLICATION, SUBSCRIBED, ALL_COLUMNS, KEYLESS, UNDECIDED, FULL, COMPARABLE, MAY_TRUNCATE, PLAIN,
    PARTITION
};
static const char coverage_query[] =
    "WITH RECURSIVE target (oid) AS (SELECT " POSTGRES_RELATION_OID "),\n"
    "used (oid) AS (" BASE_TYPES "),\n"
    "family AS (\n"
    "    SELECT m.*, " HAS_KEY " AS keyed FROM pg_class AS m\n"
    "    WHERE m.relkind IN ('r', 'p') AND m.oid = ANY (\n"
    "        (TABLE target) || ARRAY(SELECT relid::oid FROM pg_partition_tree((TABLE target))))\n"
    "), sent AS (\n"
    "    SELECT p.pubname, p.pubtruncate, p.pubviaroot,\n"
    "           m.relkind = 'r' AND NOT m.keyed AND (p.pubdelete OR p.pubupdate) AS keyless,\n"
    "           m.relreplident,\n"
    "           EXISTS (SELECT FROM pg_publication_rel\n"
    "                   WHERE prpubid = p.oid AND prattrs IS NOT NULL\n"
    "                     AND prrelid IN (m.oid, (TABLE target))) AS listed\n"
    "    FROM family AS m, pg_publication AS p WHERE " POSTGRES_COVERS("m") "\n"
    "    UNION ALL\n"
    "    SELECT p.pubname, p.pubtruncate, false, false, NULL, false FROM pg_publication AS p\n"
    "    WHERE NOT EXISTS (TABLE family)\n"
    "      AND " POSTGRES_COVERS_SCHEMA("to_regnamespace(quote_ident($1))") "\n"
    ")\n"
    "SELECT min(pubname::text), " POSTGRES_HAS_SLOT ", NOT bool_and(listed), bool_or(keyless),\n"
    "       bool_or(relreplident = 'd') FILTER (WHERE keyless),\n"
    "       bool_and(relreplident = 'f' AND NOT listed) FILTER (WHERE keyless),\n"
    "       NOT bool_or(listed) AND NOT EXISTS (\n"
    "           SELECT FROM used JOIN pg_type AS t USING (oid) WHERE " LACKS_EQUALITY "),\n"
    "       bool_and(pubtruncate) AND has_table_privilege((TABLE target), 'TRUNCATE')\n"
    "       AND NOT (bool_or(pubviaroot)\n"
    "                AND (SELECT relispartition FROM family WHERE oid = (TABLE target)))\n"
    "       AND NOT EXISTS (SELECT FROM pg_constraint WHERE confrelid IN (SELECT oid FROM family)),\n"
    "       NOT EXISTS (\n"
    "           SELECT FROM family AS m\n"
    "           WHERE relhasrules OR row_security_active(m.oid) OR relkind = 'r' AND relhassubclass\n"
    "              OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = m.oid AND attidentity <> '')\n"
    "              OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = m.oid AND NOT convalidated)\n"
    "              OR EXISTS (SELECT FROM pg_trigger\n"
    "                         WHERE tgrelid = m.oid AND NOT tgisinternal AND tgenabled <> 'D'\n"
    "                           AND NOT starts_with(tgname, '" POSTGRES_CAPTURE_TRIGGER "'))),\n"
    "       (SELECT relispartition FROM family WHERE oid = (TABLE target))\n"
    "FROM sent HAVING count(*) > 0";

/* clang-format on */

const ingot_rows *postgres_queue_publications(ingot_connection *connection,
                                              const ingot_relation *destination)
{
    return POSTGRES_ASK(connection, publications_query, destination->schema,
                        connection->settings->state_schema);
}

void postgres_read_publications(ingot_connection *connection, const ingot_rows *rows)
{
    const bool any = rows->count > 0;
    postgres_session_of(connection)->publications =
        (postgres_publications){any, any && postgres_boolean(rows, 0, COVERS_DESTINATION),
                                any && postgres_boolean(rows, 0, COVERS_STATE)};
}

const ingot_rows *postgres_queue_coverage(ingot_connection *connection, const ingot_relation *table)
{
    /* The planner takes this small query for a large one, and would compile it. */
    POSTGRES_ASK(connection, "SELECT set_config('jit', $1, true)", "off");
    const ingot_rows *rows = POSTGRES_ASK(connection, coverage_query, table->schema, table->name);
    POSTGRES_ASK(connection, "SELECT set_config('jit', $1, true)", NULL);
    return rows;
}

postgres_coverage postgres_read_coverage(const ingot_rows *rows)
{
    if (rows->count == 0) {
        return (postgres_coverage){0};
    }
    return (postgres_coverage){
        .publication = ingot_cell(rows, 0, PUBLICATION),
        .subscribed = postgres_boolean(rows, 0, SUBSCRIBED),
        .partition = postgres_boolean(rows, 0, PARTITION),
        .all_columns = postgres_boolean(rows, 0, ALL_COLUMNS),
        .keyless = postgres_boolean(rows, 0, KEYLESS),
        .undecided = postgres_boolean(rows, 0, UNDECIDED),
        .full = postgres_boolean(rows, 0, FULL),
        .comparable = postgres_boolean(rows, 0, COMPARABLE),
        .may_truncate = postgres_boolean(rows, 0, MAY_TRUNCATE),
        .plain = postgres_boolean(rows, 0, PLAIN),
    };
}

ingot_status postgres_find_coverage(ingot_connection *connection, const ingot_relation *table,
                                    postgres_coverage *coverage)
{
    *coverage = (postgres_coverage){0};
    if (!postgres_session_of(connection)->publications.any || table->schema == NULL) {
        return INGOT_OK;
    }
    const ingot_rows *rows = postgres_queue_coverage(connection, table);
    INGOT_TRY(ingot_flush(connection));
    *coverage = postgres_read_coverage(rows);
    return INGOT_OK;
}
