/* A transaction fixes now() before it writes anything, and until it writes it has only a virtual
 * identifier. Any role may see that identifier, and it outlasts PREPARE TRANSACTION. The time at
 * which a transaction began is hidden from other roles. */
#include "catalog/catalog.h"
#include "citus/header.h"
#include "inspect/inspect.h"
#include "wire/query.h"

enum { ID, BEGAN, PEER, HORIZON };

/* The server's own workers belong to no role. A prepared transaction has no process. */
static const char transactions_query[] =
    "SELECT l.virtualtransaction,\n"
    "    to_char(a.xact_start AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US\"Z\"'),\n"
    "    a.application_name = 'ingot' OR starts_with(lower(a.application_name), 'citus'),\n"
    "    xid(pg_snapshot_xmin(pg_current_snapshot()))\n"
    "FROM pg_locks AS l LEFT JOIN pg_stat_get_activity(NULL) AS a USING (pid)\n"
    "WHERE CASE WHEN l.pid IS NULL THEN l.locktype = 'transactionid'\n"
    "    ELSE l.locktype = 'virtualxid' AND l.virtualxid = l.virtualtransaction\n"
    "        AND l.pid <> pg_backend_pid() AND a.usesysid IS NOT NULL\n"
    "        AND a.datid = (SELECT oid FROM pg_database WHERE datname = current_database()) END";

ingot_status postgres_list_transactions(ingot_connection *connection, ingot_value **open)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = ingot_queue_query(connection, transactions_query, NULL, 0);
    INGOT_TRY(ingot_flush(connection));
    *open = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < rows->count; i++) {
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "id", ingot_cell(rows, i, ID));
        ingot_put_text(scope, entry, "began", ingot_cell(rows, i, BEGAN));
        ingot_put_text(scope, entry, "horizon", ingot_cell(rows, i, HORIZON));
        ingot_put(scope, entry, "peer", ingot_new_boolean(scope, postgres_boolean(rows, i, PEER)));
        INGOT_PUSH(scope, (*open)->items, entry);
    }
    return INGOT_OK;
}

/* A view has no xmin, and a shard's counts the transactions of another server. */
const char *postgres_written_since(ingot_scope *scope, const ingot_relation *table,
                                   const char *horizon)
{
    const postgres_details *details = table->adapter_data;
    if (table->kind != INGOT_TABLE || details == NULL ||
        citus_is_on_workers(&details->distribution)) {
        return NULL;
    }
    return ingot_sql(scope, "age(xmin) <= age(CAST(%L AS xid))", horizon);
}
