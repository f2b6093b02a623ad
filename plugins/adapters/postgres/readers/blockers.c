#include "readers/blockers.h"

#include "catalog/catalog.h"
#include "readers/old_readers.h"
#include "wire/query.h"

/* clang-format off */
static const char blockers_query[] =
    "WITH RECURSIVE involved (oid) AS (\n"
    "    SELECT " POSTGRES_RELATION_OID "\n"
    "    UNION\n"
    "    SELECT (SELECT ev_class FROM pg_rewrite WHERE oid = d.objid)\n"
    "    FROM involved JOIN pg_depend AS d ON d.refobjid = involved.oid\n"
    "    WHERE d.refclassid = 'pg_class'::regclass AND d.classid = 'pg_rewrite'::regclass\n"
    ")\n"
    "SELECT concat(coalesce('process ' || l.pid, 'a prepared transaction'),\n"
    "              ' (' || nullif(concat_ws(', ', 'role ' || a.usename,\n"
    "                  nullif(a.application_name, ''), a.state,\n"
    "                  'for ' || ceil(extract(epoch FROM now() - a.xact_start)) || 's'), '') || ')',\n"
    "              ' on ', string_agg(DISTINCT l.relation::regclass::text, ', '))\n"
    "FROM pg_locks AS l LEFT JOIN pg_stat_activity AS a USING (pid)\n"
    "WHERE l.granted AND l.relation IN (TABLE involved) AND l.pid IS DISTINCT FROM pg_backend_pid()\n"
    "  AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())\n"
    "GROUP BY l.pid, a.usename, a.application_name, a.state, a.xact_start\n"
    "ORDER BY a.xact_start, l.pid\n"
    "LIMIT 5";
/* clang-format on */

/* The others' queries are left out: they may hold what this run's readers should not see. */
ingot_status postgres_find_blockers(ingot_connection *connection, const ingot_relation *relation,
                                    const char **blockers)
{
    const ingot_rows *rows =
        POSTGRES_ASK(connection, blockers_query, relation->schema, relation->name);
    postgres_old_readers readers;
    INGOT_TRY(postgres_fetch_old_readers(connection, &readers));
    ingot_names holders = postgres_first_column(connection->scope, rows);
    if (holders.count == 0 && readers.dump != NULL) {
        INGOT_PUSH(connection->scope, holders,
                   ingot_format(connection->scope,
                                "process %s (pg_dump), whose dump it would break", readers.dump));
    }
    *blockers = holders.count == 0 ? NULL : ingot_join(connection->scope, &holders, "; ");
    return INGOT_OK;
}
