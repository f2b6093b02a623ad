#include "inspect/relations.h"

#include "catalog/catalog.h"
#include "catalog/crash_mark.h"
#include "citus/distribution.h"
#include "citus/limits.h"
#include "wire/query.h"

/* clang-format off */
enum { IDENTITY, RELKIND, ROW_ESTIMATE, COMMENT, UNLOGGED, HAS_READERS, STORAGE, ANY_PUBLICATION };
/* A working table that a crash has emptied counts as absent, so that nothing resumes from it. */
static const char summary_query[] =
    "SELECT c.oid, c.relkind,\n"
    "       CASE WHEN c.relpages = 0 THEN -1 ELSE c.reltuples::bigint END,\n"
    "       (SELECT description FROM pg_description\n"
    "        WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = 0),\n"
    "       c.relpersistence = 'u', " POSTGRES_HAS_READERS("c") ",\n"
    "       concat((SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),\n"
    "              ' WITH (' || " POSTGRES_OPTIONS("c") " || ')',\n"
    "              (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace\n"
    "               WHERE oid = c.reltablespace)),\n"
    "       EXISTS (SELECT FROM pg_publication)\n"
    "FROM pg_class AS c\n"
    "WHERE c.oid = " POSTGRES_RELATION_OID " AND " POSTGRES_WAS_EMPTIED("c") " IS NOT TRUE";

enum { GRANT_PRIVILEGE, GRANT_ROLE, GRANT_COLUMN, GRANTOR, GRANTABLE, LACKS_USAGE };
static const char grants_query[] =
    "SELECT DISTINCT lower(g.privilege_type), pg_get_userbyid(nullif(g.grantee, 0)), list.attname,\n"
    "       pg_get_userbyid(nullif(g.grantor, c.relowner)), g.is_grantable,\n"
    "       NOT has_schema_privilege(g.grantee, c.relnamespace, 'USAGE')\n"
    "FROM pg_class AS c,\n"
    "     LATERAL (SELECT c.relacl, NULL::name\n"
    "              UNION ALL\n"
    "              SELECT attacl, attname FROM pg_attribute\n"
    "              WHERE attrelid = c.oid AND attacl IS NOT NULL AND NOT attisdropped\n"
    "             ) AS list (acl, attname),\n"
    "     aclexplode(list.acl) AS g\n"
    "WHERE c.oid = " POSTGRES_RELATION_OID " AND g.grantee <> c.relowner\n"
    "ORDER BY 2, 3, 1";

enum { INDEX_NAME, INDEX_KEYS };
static const char indexes_query[] =
    "SELECT c.relname,\n"
    "       CASE WHEN i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL\n"
    "                 AND pg_indexam_has_property(c.relam, 'can_order')\n"
    "            THEN to_json(ARRAY(SELECT (SELECT attname FROM pg_attribute\n"
    "                                       WHERE attrelid = i.indrelid AND attnum = key)\n"
    "                               FROM unnest(i.indkey[0:i.indnkeyatts - 1]) AS key)) END\n"
    "FROM pg_index AS i,\n"
    "     LATERAL (SELECT relname, relam FROM pg_class WHERE oid = i.indexrelid OFFSET 0) AS c\n"
    "WHERE i.indrelid = " POSTGRES_RELATION_OID "\n"
    "ORDER BY 1";

enum { FOUND_SCHEMA, FOUND_NAME, WRITTEN_SCHEMA, WRITTEN_NAME, FOUND_TEMPORARY };
static const char resolve_query[] =
    "SELECT n.nspname, c.relname,\n"
    "       coalesce(parts[cardinality(parts) - 1], current_schema()), parts[cardinality(parts)],\n"
    "       c.relpersistence = 't'\n"
    "FROM parse_ident($1) AS parts\n"
    "LEFT JOIN pg_class AS c ON c.oid = to_regclass($1)\n"
    "LEFT JOIN pg_namespace AS n ON n.oid = c.relnamespace";
/* clang-format on */

static ingot_grants read_grants(ingot_scope *scope, const ingot_rows *rows)
{
    ingot_grants grants = {0};
    for (size_t row = 0; row < rows->count; row++) {
        INGOT_PUSH(scope, grants,
                   INGOT_MAKE(scope, ingot_grant,
                              .privilege = ingot_cell(rows, row, GRANT_PRIVILEGE),
                              .role = ingot_cell(rows, row, GRANT_ROLE),
                              .column = ingot_cell(rows, row, GRANT_COLUMN),
                              .grantor = ingot_cell(rows, row, GRANTOR),
                              .grantable = postgres_boolean(rows, row, GRANTABLE),
                              .lacks_usage = postgres_boolean(rows, row, LACKS_USAGE)));
    }
    return grants;
}

static postgres_details *read_details(ingot_scope *scope, const postgres_inspection *inspection)
{
    postgres_details *details = INGOT_NEW(scope, postgres_details);
    details->unlogged = postgres_boolean(inspection->summary, 0, UNLOGGED);
    details->has_readers = postgres_boolean(inspection->summary, 0, HAS_READERS);
    details->storage = ingot_cell(inspection->summary, 0, STORAGE);
    details->distribution = citus_read_distribution(inspection->distribution);
    for (size_t row = 0; row < inspection->indexes->count; row++) {
        const char *json = ingot_cell(inspection->indexes, row, INDEX_KEYS);
        ingot_value *columns = NULL;
        if (json != NULL && ingot_from_json(scope, json, &columns) == INGOT_OK) {
            ingot_names keys = {0};
            for (size_t i = 0; i < columns->items.count; i++) {
                INGOT_PUSH(scope, keys, columns->items.items[i]->text);
            }
            INGOT_PUSH(scope, details->index_keys, keys);
        }
    }
    return details;
}

postgres_inspection postgres_queue_inspection(ingot_connection *connection,
                                              ingot_relation *relation)
{
    postgres_inspection inspection = {.relation = relation};
    postgres_reuse_plans(connection, true);
    inspection.summary = POSTGRES_ASK(connection, summary_query, relation->schema, relation->name);
    inspection.columns = postgres_queue_columns(connection, relation);
    inspection.grants = POSTGRES_ASK(connection, grants_query, relation->schema, relation->name);
    inspection.indexes = POSTGRES_ASK(connection, indexes_query, relation->schema, relation->name);
    postgres_reuse_plans(connection, false);
    inspection.distribution = citus_queue_distribution(connection, relation);
    return inspection;
}

static void mark_seekable(const ingot_relation *table)
{
    const postgres_details *details = table->adapter_data;
    if (details == NULL) {
        return;
    }
    for (size_t i = 0; i < details->index_keys.count; i++) {
        const ingot_names *keys = &details->index_keys.items[i];
        const ingot_column *first =
            keys->count > 0 ? ingot_find_column(&table->columns, keys->items[0]) : NULL;
        if (first != NULL) {
            ((ingot_column *)first)->seekable = true;
        }
    }
}

void postgres_read_inspection(ingot_connection *connection, const postgres_inspection *inspection)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *relation = inspection->relation;
    const ingot_rows *summary = inspection->summary;
    const bool exists = summary->count > 0;

    relation->kind = exists ? postgres_kind(ingot_cell(summary, 0, RELKIND)) : INGOT_ABSENT;
    relation->identity = exists ? ingot_cell(summary, 0, IDENTITY) : NULL;
    relation->rows = exists ? postgres_integer(summary, 0, ROW_ESTIMATE) : -1;
    relation->comment = exists ? ingot_cell(summary, 0, COMMENT) : NULL;
    relation->adapter_data = exists ? read_details(scope, inspection) : NULL;
    relation->may_be_replicated =
        relation->kind == INGOT_TABLE && postgres_boolean(summary, 0, ANY_PUBLICATION);
    relation->columns = postgres_read_columns(scope, inspection->columns);
    relation->grants = read_grants(scope, inspection->grants);
    relation->indexes = postgres_first_column(scope, inspection->indexes);
    if (citus_allows_recursive_queries(connection)) {
        mark_seekable(relation);
    }
}

ingot_status postgres_inspect(ingot_connection *connection, const ingot_relations *relations)
{
    INGOT_LIST(postgres_inspection) inspections = {0};
    for (size_t i = 0; i < relations->count; i++) {
        INGOT_PUSH(connection->scope, inspections,
                   postgres_queue_inspection(connection, relations->items[i]));
    }
    INGOT_TRY(ingot_flush(connection));
    for (size_t i = 0; i < inspections.count; i++) {
        postgres_read_inspection(connection, &inspections.items[i]);
    }
    return INGOT_OK;
}

ingot_status postgres_resolve(ingot_connection *connection, const char *sql,
                              ingot_relation **relation)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = POSTGRES_ASK(connection, resolve_query, sql);
    INGOT_TRY(ingot_flush(connection));

    if (ingot_cell(rows, 0, FOUND_NAME) == NULL) {
        *relation = ingot_new_relation(scope, ingot_cell(rows, 0, WRITTEN_SCHEMA),
                                       ingot_cell(rows, 0, WRITTEN_NAME));
        return INGOT_OK;
    }
    const bool temporary = postgres_boolean(rows, 0, FOUND_TEMPORARY);
    *relation = ingot_new_relation(scope, temporary ? NULL : ingot_cell(rows, 0, FOUND_SCHEMA),
                                   ingot_cell(rows, 0, FOUND_NAME));
    return postgres_inspect(connection, &(ingot_relations){relation, 1, 1});
}
