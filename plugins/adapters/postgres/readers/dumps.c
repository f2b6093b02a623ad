#include "readers/dumps.h"

#include "catalog/names.h"
#include "readers/old_readers.h"
#include "wire/error.h"
#include "wire/query.h"

/* clang-format off */

/* Which dumps may have listed the relation $1: none (NULL), only those that began 'late', after the
 * horizon $2, or 'whichever'. The words sort in that order. The row that ties a relation to its type
 * is never updated, so it tells which transaction made the relation. */
#define RISK \
    "(SELECT CASE WHEN age(xmin) <= 0 THEN NULL\n" \
    "             WHEN age(xmin) <= age($2::xid) THEN 'late' ELSE 'whichever' END\n" \
    " FROM pg_depend\n" \
    " WHERE refclassid = 'pg_class'::regclass AND refobjid = to_regclass($1)\n" \
    "   AND classid = 'pg_type'::regclass AND deptype = 'i')"

#define DUMPS "FROM " POSTGRES_SESSIONS "\nWHERE " POSTGRES_IS_DUMP " AND " POSTGRES_IS_HERE

#define DUMPS_AT(risk, earlier) \
    DUMPS "\n" \
    "  AND CASE " risk " WHEN 'whichever' THEN true WHEN 'late' THEN\n" \
    "      coalesce(" POSTGRES_DUMP_TRANSACTION " <> ALL (string_to_array(" earlier ", ' ')), true) END"

#define ASSERT_NONE "SELECT " POSTGRES_ASSERT("count(*) = 0", POSTGRES_DUMP_RUNS) "\n"

/* The setting ends with the transaction, and a savepoint's rollback undoes it. */
static const char note_query[] =
    "SELECT set_config('ingot.dump_risk', greatest(current_setting('ingot.dump_risk', true),\n"
    "    CASE WHEN $1::text IS NULL THEN 'whichever' ELSE " RISK " END), true)";

static const char no_dump_query[] = ASSERT_NONE DUMPS;
static const char no_noted_dump_query[] =
    ASSERT_NONE DUMPS_AT("current_setting('ingot.dump_risk', true)", "$1");
static const char listing_dumps_query[] = "SELECT " DUMPS_AT(RISK, "$3");

/* clang-format on */

ingot_status postgres_note_earlier_dumps(ingot_connection *connection,
                                         const ingot_rows *reader_rows)
{
    postgres_session *session = postgres_session_of(connection);
    const postgres_old_readers readers = postgres_read_old_readers(connection, reader_rows);
    session->earlier_dumps = session->dump_horizon = NULL;
    if (readers.listed.count == 0) {
        return INGOT_OK;
    }
    const ingot_rows *horizon = NULL;
    INGOT_TRY(
        ingot_query(connection, "SELECT xid(pg_snapshot_xmax(pg_current_snapshot()))", &horizon));
    session->earlier_dumps = ingot_join(session->scope, &readers.listed, " ");
    session->dump_horizon = ingot_copy(session->scope, ingot_cell(horizon, 0, 0));
    return INGOT_OK;
}

void postgres_confirm_dumps_safe(ingot_connection *connection)
{
    const postgres_session *session = postgres_session_of(connection);
    if (session->dump_risk == POSTGRES_BREAKS_ANY_DUMP) {
        postgres_ask(connection, no_dump_query, NULL, 0);
    } else if (session->dump_risk == POSTGRES_BREAKS_AS_NOTED) {
        POSTGRES_ASK(connection, no_noted_dump_query, session->earlier_dumps);
    }
}

void postgres_protect_dumps(ingot_connection *connection, const ingot_relation *relation)
{
    postgres_session *session = postgres_session_of(connection);
    if (session->dump_risk == POSTGRES_BREAKS_ANY_DUMP ||
        (relation != NULL && relation->schema == NULL)) {
        return;
    }
    if (relation == NULL && connection->depth == 1) {
        session->dump_risk = POSTGRES_BREAKS_ANY_DUMP;
    } else {
        session->dump_risk = POSTGRES_BREAKS_AS_NOTED;
        POSTGRES_ASK(connection, note_query, relation != NULL ? relation->sql : NULL,
                     session->dump_horizon);
    }
    /* Failing at once saves the work, and lets a savepoint's caller try again. */
    if (session->saw_dump || connection->depth > 1) {
        postgres_confirm_dumps_safe(connection);
    }
}

ingot_status postgres_may_discard(ingot_connection *connection, const ingot_relation *working,
                                  bool *allowed)
{

    const postgres_session *session = postgres_session_of(connection);
    *allowed = true;
    if (working->schema == NULL) {
        return INGOT_OK;
    }
    /* A plugin's own transaction is not tried again, should a dump begin before its commit. So the
     * host drops the table afterwards, unless the plugin named it and may want the name again. */
    if (session->in_transaction && !session->short_lock_timeout &&
        strncmp(working->name, POSTGRES_WORKING_PREFIX, strlen(POSTGRES_WORKING_PREFIX)) == 0) {
        *allowed = false;
        return INGOT_OK;
    }
    if (!session->saw_dump && !postgres_expects_dump(session) && session->lock_failures == 0) {
        return INGOT_OK;
    }
    const ingot_rows *listing = POSTGRES_ASK(connection, listing_dumps_query, working->sql,
                                             session->dump_horizon, session->earlier_dumps);
    postgres_old_readers readers;
    INGOT_TRY(postgres_fetch_old_readers(connection, &readers));
    *allowed = listing->count == 0 && !readers.dump_is_due;
    return INGOT_OK;
}
