#include "publish/native_view.h"

#include "change/locks.h"
#include "wire/query.h"

static const char may_go_concurrently[] =
    "SELECT FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indrelid\n"
    "WHERE c.oid = $1::regclass AND c.relispopulated AND i.indisunique AND i.indisvalid\n"
    "  AND i.indpred IS NULL AND i.indexprs IS NULL";

ingot_status postgres_refresh_native_view(ingot_connection *connection, const ingot_relation *view)
{
    const ingot_rows *keys = POSTGRES_ASK(connection, may_go_concurrently, view->sql);
    INGOT_TRY(ingot_flush(connection));
    postgres_wait_for_vacuum(connection, view);
    POSTGRES_QUEUE(connection, "REFRESH MATERIALIZED VIEW %s%s",
                   keys->count > 0 ? "CONCURRENTLY " : "", view->sql);
    return INGOT_OK;
}

/* The stored query is bound to objects and not to names, so the same text may mean something else
 * by now. A view that is made and rolled back shows what it means. In doubt, the answer is no. */
ingot_status postgres_can_refresh_native_view(ingot_connection *connection,
                                              const ingot_relation *view, const char *query,
                                              bool *can)
{
    static const char same_definition[] =
        "SELECT pg_get_viewdef($1::regclass) = pg_get_viewdef(to_regclass('pg_temp._ingot_trial'))";
    INGOT_TRY(ingot_connection_begin(connection, 0));
    const ingot_rows *keys = POSTGRES_ASK(connection, may_go_concurrently, view->sql);
    POSTGRES_QUEUE(connection, "CREATE TEMPORARY VIEW _ingot_trial AS %Q", query);
    const ingot_rows *same = POSTGRES_ASK(connection, same_definition, view->sql);
    const ingot_status status = ingot_flush(connection);
    *can = status == INGOT_OK && keys->count > 0 && postgres_boolean(same, 0, 0);
    ingot_connection_rollback(connection);
    if (status != INGOT_FAILED && status != INGOT_RETRY) {
        return status;
    }
    connection->scope->error = NULL;
    return INGOT_OK;
}
