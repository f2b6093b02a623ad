#include "wire/leftovers.h"

#include "wire/query.h"

#include <ingot/tokens.h>

/* Each thing that the backend holds, and the statement that ends it. */
#define HELD                                                                                       \
    "SELECT 'temporary ' || pg_describe_object(classid, objid, 0) AS what, NULL AS undo\n"         \
    "FROM pg_depend\n"                                                                             \
    "WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema()\n"             \
    "UNION ALL SELECT format('prepared statement %I', name), format('DEALLOCATE %I', name)\n"      \
    "FROM pg_prepared_statements WHERE from_sql\n"                                                 \
    "UNION ALL SELECT format('cursor %I', name), format('CLOSE %I', name)\n"                       \
    "FROM pg_cursors WHERE is_holdable\n"                                                          \
    "UNION ALL SELECT format('LISTEN %I', name), format('UNLISTEN %I', name)\n"                    \
    "FROM pg_listening_channels() AS name\n"                                                       \
    "UNION ALL SELECT format('advisory lock (%s, %s)', classid, objid),\n"                         \
    "                 'SELECT pg_advisory_unlock_all()'\n"                                         \
    "FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"

static const char sweep[] =
    "DO $sweep$\n"
    "DECLARE\n"
    "    held record;\n"
    "    before text[] := nullif(current_setting('ingot.held', true), '');\n"
    "BEGIN\n"
    "    FOR held IN " HELD " LOOP\n"
    "        CONTINUE WHEN held.what = ANY (before);\n"
    "        PERFORM set_config('ingot.leftover', held.what, true);\n"
    "        EXECUTE coalesce(held.undo, 'SELECT');\n"
    "    END LOOP;\n"
    "END $sweep$";

ingot_status postgres_refuse_for_pooler(ingot_scope *scope, const char *what, const char *remedy)
{
    ingot_fail(scope, "not_supported", "behind a pooler, %s cannot outlast its transaction", what);
    ingot_detail(scope, "Each transaction may get another server connection.");
    return ingot_hint(scope, "%s; or connect to PostgreSQL directly", remedy);
}

ingot_status postgres_check_poolable(ingot_connection *connection, const char *script)
{
    ingot_scope *scope = connection->scope;
    for (ingot_scanner at = ingot_scan(scope, script); ingot_scanning(&at); ingot_advance(&at)) {
        const ingot_token next = ingot_peek(&at);
        const bool is_called = ingot_token_in(next, "(");
        if (ingot_starts_statement(&at) && ingot_at(&at, "prepare") &&
            !ingot_token_in(next, "transaction")) {
            return postgres_refuse_for_pooler(scope, "a prepared statement",
                                              "write the statement where it is executed");
        }
        if (is_called &&
            ingot_at(&at, "pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock "
                          "pg_try_advisory_lock_shared")) {
            return postgres_refuse_for_pooler(scope, "an advisory lock",
                                              "use pg_advisory_xact_lock between BEGIN and COMMIT");
        }
        if (is_called && ingot_at(&at, "setseed")) {
            return postgres_refuse_for_pooler(scope, "the seed of random()",
                                              "call setseed in the model's own query");
        }
    }
    return INGOT_OK;
}

void postgres_add_leftover_baseline(ingot_scope *scope, ingot_statements *statements)
{
    postgres_add_own(scope, statements,
                     "SELECT set_config('ingot.held', array_agg(what)::text, false)\n"
                     "FROM (" HELD ") AS held");
}

const ingot_rows *postgres_add_leftover_sweep(ingot_scope *scope, ingot_statements *statements)
{
    ingot_rows *swept = INGOT_NEW(scope, ingot_rows);
    postgres_add_own(scope, statements, sweep);
    /* A later currval then fails, whichever backend it meets. */
    postgres_add_own(scope, statements, "DISCARD SEQUENCES");
    INGOT_PUSH(scope, *statements,
               INGOT_MAKE(scope, ingot_statement, .flags = POSTGRES_OWN, .rows = swept,
                          .sql = "SELECT nullif(current_setting('ingot.leftover', true), '')"));
    return swept;
}

ingot_status postgres_refuse_leftovers(ingot_scope *scope, const ingot_rows *swept)
{
    const char *what = ingot_cell(swept, 0, 0);
    if (what == NULL) {
        return INGOT_OK;
    }
    return postgres_refuse_for_pooler(
        scope, what,
        strncmp(what, "temporary", strlen("temporary")) == 0
            ? "make an ordinary one if the model's query needs it, and otherwise make, use and "
              "drop it between BEGIN and COMMIT"
            : "make, use and end it between BEGIN and COMMIT");
}
