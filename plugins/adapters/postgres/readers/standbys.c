#include "readers/standbys.h"

#include "readers/old_readers.h"
#include "wire/query.h"

/* clang-format off */

/* A standby that has a slot reports to the slot. A horizon of 0 lists all that report. */
static const char behind_query[] =
    "SELECT a.pid FROM " POSTGRES_SESSIONS ",\n"
    "     coalesce(a.backend_xmin,\n"
    "              (SELECT xmin FROM pg_replication_slots WHERE active_pid = a.pid)) AS oldest\n"
    "WHERE " POSTGRES_IS_STANDBY
    "  AND oldest IS NOT NULL AND ($1::text = '0' OR age(oldest) > age(xid($1::text::xid8)))";

/* clang-format on */

static ingot_status find_behind(ingot_connection *connection, const char **process)
{
    const int64_t horizon = postgres_session_of(connection)->standby_horizon;
    const ingot_rows *rows =
        POSTGRES_ASK(connection, behind_query, ingot_sql(connection->scope, "%D", horizon));
    INGOT_TRY(ingot_flush(connection));
    *process = rows->count > 0 ? ingot_cell(rows, 0, 0) : NULL;
    return INGOT_OK;
}

/* The horizon is the oldest transaction that is still open here, since that holds a standby's
 * report back even if nobody reads there. */
static ingot_status set_horizon(ingot_connection *connection)
{
    const ingot_rows *rows = NULL;
    /* A commit is needed to tell earlier snapshots from later ones. Staging has usually made one
     * already. */
    if (connection->depth == 0) {
        INGOT_TRY(ingot_execute(connection, "SELECT pg_current_xact_id()"));
    }
    INGOT_TRY(ingot_query(connection, "SELECT pg_snapshot_xmin(pg_current_snapshot())", &rows));
    postgres_session_of(connection)->standby_horizon = postgres_integer(rows, 0, 0);
    return INGOT_OK;
}

ingot_status postgres_await_standbys(ingot_connection *connection)
{
    const char *process = NULL;
    INGOT_TRY(connection->settings->standby_readers ? find_behind(connection, &process) : INGOT_OK);
    if (process != NULL && postgres_session_of(connection)->standby_horizon == 0) {
        INGOT_TRY(set_horizon(connection));
        INGOT_TRY(find_behind(connection, &process));
    }
    if (process == NULL) {
        return INGOT_OK;
    }
    ingot_fail(connection->scope, "lock_timeout",
               "the standby that process %s feeds last reported an older snapshot, whose query the "
               "change could cancel; settings.standby_readers = false goes ahead regardless",
               process);
    return INGOT_RETRY;
}
