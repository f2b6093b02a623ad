#include "inspect/inspect.h"
#include "wire/query.h"

/* Only a volatile function may write, and the server's own write no user's table. */
static const char functions_query[] =
    "SELECT DISTINCT proname FROM pg_proc\n"
    "WHERE oid >= 16384 AND provolatile = 'v' AND pronamespace <> 'pg_catalog'::regnamespace";

/* A write reaches the table through its parents, its descendants and the views on those. */
static const char tables_query[] =
    "WITH RECURSIVE below (oid) AS (\n"
    "    SELECT to_regclass($1)::oid\n"
    "    UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = below.oid\n"
    "), above (oid) AS (\n"
    "    SELECT oid FROM below\n"
    "    UNION SELECT next.oid FROM above, LATERAL (\n"
    "        SELECT inhparent FROM pg_inherits WHERE inhrelid = above.oid\n"
    "        UNION ALL\n"
    "        SELECT ev_class FROM pg_depend JOIN pg_rewrite AS rule ON rule.oid = objid\n"
    "        WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass\n"
    "          AND refobjid = above.oid\n"
    "    ) AS next (oid)\n"
    ")\n"
    "SELECT relname FROM pg_class\n"
    "WHERE oid = ANY (ARRAY(SELECT oid FROM above)) AND oid <> to_regclass($1)";

ingot_status postgres_list_indirect_writers(ingot_connection *connection,
                                            const ingot_relation *table, ingot_names *functions,
                                            ingot_names *tables)
{
    const ingot_rows *volatiles =
        ingot_queue_query(connection, functions_query, NULL, INGOT_REUSED);
    const ingot_rows *related = POSTGRES_ASK(connection, tables_query, table->sql);
    INGOT_TRY(ingot_flush(connection));
    *functions = postgres_first_column(connection->scope, volatiles);
    *tables = postgres_first_column(connection->scope, related);
    return INGOT_OK;
}
