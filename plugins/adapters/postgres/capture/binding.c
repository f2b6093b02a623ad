/*
 * Only the server knows which function, operator or table a name stands for. So the query becomes
 * a temporary view, in a transaction that is rolled back, and the catalog answers for it.
 */
#include "capture/capture.h"
#include "capture/definitions.h"
#include "capture/determinism.h"
#include "catalog/catalog.h"
#include "citus/header.h"
#include "citus/limits.h"
#include "wire/formats.h"
#include "wire/query.h"

/* The temporary view comes first. Look-ups by key keep this quick in a catalog of any size. */
static const char relations_sql[] =
    "WITH RECURSIVE reached (oid) AS (\n"
    "    SELECT 'pg_temp.ingot_bound'::regclass::oid\n"
    "  UNION\n"
    "    SELECT unnest(ARRAY(\n"
    "        SELECT refobjid FROM pg_depend\n"
    "        WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass\n"
    "          AND objid = (SELECT oid FROM pg_rewrite\n"
    "                       WHERE ev_class = reached.oid AND rulename = '_RETURN')))\n"
    "    FROM reached\n"
    "    WHERE (SELECT relkind FROM pg_class WHERE oid = reached.oid) = 'v'\n"
    ")\n"
    "SELECT c.oid, (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname,\n"
    "       CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) END,\n"
    "       (SELECT ev_action FROM pg_rewrite\n"
    "        WHERE ev_class = c.oid AND rulename = '_RETURN' AND c.relkind = 'v'),\n"
    "       (SELECT bool_or(refclassid <> 'pg_class'::regclass) FROM pg_depend\n"
    "        WHERE classid = 'pg_rewrite'::regclass AND objid = (\n"
    "            SELECT oid FROM pg_rewrite WHERE ev_class = c.oid AND rulename = '_RETURN'))\n"
    "FROM pg_class AS c\n"
    "WHERE c.oid = ANY (ARRAY(SELECT oid FROM reached))\n"
    "ORDER BY c.oid <> 'pg_temp.ingot_bound'::regclass, 2, 3";
enum {
    RELATION_OID,
    RELATION_SCHEMA,
    RELATION_NAME,
    RELATION_QUERY,
    RELATION_TREE,
    RELATION_NAMES_OBJECTS
};

/* A column has equality here when `=` against a literal is sure to mean what GROUP BY means. For
 * an extension's type, that would depend on the search path. */
static const char columns_sql[] =
    "SELECT a.attrelid, a.attname, format_type(a.atttypid, a.atttypmod),\n"
    "       (SELECT typtype = 'e'\n"
    "               OR oid IN ('uuid'::regtype, 'bytea'::regtype, 'jsonb'::regtype)\n"
    "               OR typcategory IN ('B', 'D', 'I', 'N', 'S', 'T')\n"
    "                  AND greatest(typbasetype, CASE WHEN typtype <> 'd' THEN oid END) < 10000\n"
    "        FROM pg_type WHERE oid = a.atttypid)\n"
    "       AND (a.attcollation IN (0, 100) OR\n"
    "            (SELECT collisdeterministic FROM pg_collation WHERE oid = a.attcollation)),\n"
    "       (SELECT bool_or(indisunique AND indnkeyatts = 1) FROM pg_index\n"
    "        WHERE indrelid = a.attrelid AND indkey[0] = a.attnum AND indpred IS NULL)\n"
    "FROM pg_attribute AS a\n"
    "WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 AND NOT a.attisdropped\n"
    "ORDER BY a.attrelid, a.attnum";
enum { COLUMN_RELATION, COLUMN_NAME, COLUMN_TYPE, COLUMN_EQUALITY, COLUMN_UNIQUE };

/* An obstacle is a reason why a table's changes cannot be captured: its rows could change, or seem
 * to, without a statement trigger firing. A table that was never analyzed is taken to have rows of
 * 100 bytes. */
static const char tables_sql[] =
    "SELECT t.oid,\n"
    "       sum(CASE WHEN m.relkind <> 'r' THEN 0 WHEN m.reltuples > 0 THEN m.reltuples\n"
    "                ELSE pg_relation_size(m.oid) / 100 END)::bigint,\n"
    "       min(CASE\n"
    "           WHEN m.relkind = 'm' THEN 'is a native materialized view'\n"
    "           WHEN m.relkind = 'f' THEN 'is or holds a foreign table'\n"
    "           WHEN m.relkind NOT IN ('r', 'p') THEN 'is not a table'\n"
    "           WHEN %s THEN '" CITUS_ALLOWS_NO_TRIGGERS "'\n"
    "           WHEN m.relam NOT IN (0, 2) THEN 'is not stored as a heap'\n"
    "           WHEN m.relpersistence <> 'p' THEN 'is unlogged, so a crash would empty it unseen'\n"
    "           WHEN NOT pg_has_role(m.relowner, 'USAGE')\n"
    "               THEN 'is not owned by role \"' || current_user || '\"'\n"
    "           WHEN m.oid = t.oid AND m.relrowsecurity THEN 'has row security'\n"
    "           WHEN m.oid = t.oid AND m.relispartition\n"
    "               THEN 'is a partition: read its parent instead'\n"
    "           WHEN m.relkind = 'r' AND NOT m.relispartition AND (m.relhassubclass OR\n"
    "                (SELECT count(*) FROM pg_inherits WHERE inhrelid = m.oid) > 0)\n"
    "               THEN 'takes part in table inheritance'\n"
    "           WHEN (SELECT bool_or(attgenerated = 'v') FROM pg_attribute WHERE attrelid = "
    "m.oid)\n"
    "               THEN 'has a virtual generated column, which a trigger cannot read'\n"
    "           WHEN (SELECT count(*) FROM pg_subscription_rel WHERE srrelid = m.oid) > 0\n"
    "               THEN 'is filled by logical replication, which fires no statement triggers'\n"
    "           END)\n"
    "FROM unnest($1::oid[]) AS t (oid), pg_class AS m\n"
    "WHERE m.oid = ANY (t.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(t.oid)))\n"
    "GROUP BY t.oid";
enum { TABLE_OID, TABLE_ROWS, TABLE_OBSTACLE };

/* The catalog's answers, as they arrive. */
typedef struct catalog_answers {
    ingot_scope *scope;
    ingot_map *by_oid; /* to each one's ingot_dependency */
    ingot_names oids;
    ingot_names table_oids;
    ingot_buffer signature;
    postgres_usage usage;
} catalog_answers;

static ingot_dependency *add_relation(catalog_answers *self, const ingot_rows *rows, size_t row)
{
    ingot_scope *scope = self->scope;
    const char *oid = ingot_cell(rows, row, RELATION_OID);
    ingot_relation *relation = ingot_new_relation(scope, ingot_cell(rows, row, RELATION_SCHEMA),
                                                  ingot_cell(rows, row, RELATION_NAME));
    relation->query = ingot_cell(rows, row, RELATION_QUERY);
    relation->kind = relation->query != NULL ? INGOT_VIEW : INGOT_TABLE;
    if (relation->kind == INGOT_VIEW) {
        postgres_read_usage(&self->usage, relation->query, ingot_cell(rows, row, RELATION_TREE));
        self->usage.names_objects |= postgres_boolean(rows, row, RELATION_NAMES_OBJECTS);
        ingot_append_sql(&self->signature, "%L", relation->query);
    } else {
        INGOT_PUSH(scope, self->table_oids, oid);
    }
    ingot_dependency *dependency = INGOT_MAKE(scope, ingot_dependency, .relation = relation);
    INGOT_PUSH(scope, self->oids, oid);
    ingot_map_put(scope, self->by_oid, oid, dependency);
    return dependency;
}

static void add_columns(catalog_answers *self, const ingot_rows *rows)
{
    ingot_scope *scope = self->scope;
    for (size_t i = 0; i < rows->count; i++) {
        ingot_dependency *owner =
            ingot_map_get(scope, self->by_oid, ingot_cell(rows, i, COLUMN_RELATION));
        const char *name = ingot_cell(rows, i, COLUMN_NAME);
        const char *unique = ingot_cell(rows, i, COLUMN_UNIQUE);
        ingot_relation *relation = (ingot_relation *)owner->relation;
        INGOT_PUSH(scope, relation->columns,
                   INGOT_MAKE(scope, ingot_column, .name = name,
                              .type = ingot_cell(rows, i, COLUMN_TYPE),
                              .lacks_equality = !postgres_boolean(rows, i, COLUMN_EQUALITY)));
        if (unique != NULL) {
            INGOT_PUSH(scope, owner->indexed_columns, name);
        }
        if (ingot_equal(unique, "t")) {
            INGOT_PUSH(scope, owner->unique_columns, name);
        }
    }
}

static void add_tables(catalog_answers *self, const ingot_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        ingot_dependency *table =
            ingot_map_get(self->scope, self->by_oid, ingot_cell(rows, i, TABLE_OID));
        ((ingot_relation *)table->relation)->rows = postgres_integer(rows, i, TABLE_ROWS);
        table->obstacle = ingot_cell(rows, i, TABLE_OBSTACLE);
    }
}

static ingot_status bind_in_transaction(ingot_connection *connection, const char *query,
                                        ingot_binding *binding)
{
    ingot_scope *scope = connection->scope;
    catalog_answers self = {.scope = scope,
                            .by_oid = ingot_new_map(scope),
                            .signature = ingot_new_buffer(scope),
                            .usage = {.scope = scope}};
    const ingot_rows *relations = NULL;

    POSTGRES_QUEUE(connection, "CREATE TEMPORARY VIEW ingot_bound AS %Q", query);
    self.usage.formats = postgres_queue_formats(connection);
    self.usage.search_path = ingot_queue_query(connection, "SHOW search_path", NULL, 0);
    postgres_queue_own(connection, postgres_use_own_formats);
    /* With no other schema in sight, definitions are printed with every name qualified. */
    ingot_queue(connection, "SET LOCAL search_path = pg_catalog, pg_temp");
    INGOT_TRY(ingot_query(connection, relations_sql, &relations));
    const ingot_relation *bound = add_relation(&self, relations, 0)->relation;
    for (size_t i = 1; i < relations->count; i++) {
        INGOT_PUSH(scope, binding->dependencies, add_relation(&self, relations, i));
    }

    const ingot_rows *columns = postgres_queue_for_oids(connection, columns_sql, &self.oids);
    const ingot_rows *tables = postgres_queue_for_oids(
        connection, ingot_sql(scope, tables_sql, citus_manages_table(connection)),
        &self.table_oids);
    const ingot_rows *objects = postgres_queue_definitions(connection, &self.usage);
    binding->query = bound->query;
    INGOT_TRY(postgres_judge_usage(connection, &self.usage, query, binding, &self.signature));
    INGOT_TRY(postgres_judge_definitions(connection, &self.usage, objects, binding));
    add_columns(&self, columns);
    add_tables(&self, tables);

    binding->columns = bound->columns;
    binding->signature = ingot_digest(scope, self.signature.text);
    return INGOT_OK;
}

ingot_status postgres_bind(ingot_connection *connection, const char *query, ingot_binding *binding)
{
    INGOT_TRY(ingot_connection_begin(connection, INGOT_TRANSIENT));
    const ingot_status status = bind_in_transaction(connection, query, binding);
    ingot_connection_rollback(connection);
    return status;
}

/* Deleting and inserting a row again would fire a foreign key's action, or be filtered. */
static const char stored_view_sql[] =
    "SELECT CASE\n"
    "       WHEN %s THEN '" CITUS_DISTRIBUTES_IT "'\n"
    "       WHEN m.relforcerowsecurity THEN 'has forced row security'\n"
    "       WHEN m.relhastriggers AND\n"
    "            (SELECT count(*) FROM pg_catalog.pg_constraint WHERE confrelid = m.oid) > 0\n"
    "           THEN 'is referenced by a foreign key'\n"
    "       WHEN m.relkind = 'p' AND\n"
    "            (SELECT bool_or(relpersistence = 'u') FROM pg_catalog.pg_class\n"
    "             WHERE oid = ANY (ARRAY(SELECT relid FROM pg_partition_tree(m.oid))))\n"
    "           THEN 'has an unlogged partition, which a crash would empty unseen'\n"
    "       END,\n"
    "       concat_ws(' ', m.oid, pg_relation_filenode(m.oid), ARRAY(\n"
    "           SELECT hashtext(concat_ws(' ', attname, atttypid, atttypmod, attcollation))\n"
    "           FROM pg_catalog.pg_attribute WHERE attrelid = m.oid AND attnum > 0\n"
    "           ORDER BY attnum))\n"
    "FROM pg_catalog.pg_class AS m WHERE m.oid = to_regclass(%L)";

ingot_status postgres_inspect_stored_view(ingot_connection *connection, const ingot_relation *view,
                                          const ingot_value *header, const char **obstacle,
                                          const char **epoch)
{
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(connection->scope, stored_view_sql, citus_manages_table(connection), view->sql),
        &rows));
    *obstacle = rows->count > 0 ? ingot_cell(rows, 0, 0) : NULL;
    *epoch = rows->count > 0 ? ingot_cell(rows, 0, 1) : NULL;
    const postgres_distribution declared = citus_declared_distribution(header);
    if (citus_is_on_workers(&declared)) {
        *obstacle = CITUS_DISTRIBUTES_IT;
    }
    return INGOT_OK;
}
