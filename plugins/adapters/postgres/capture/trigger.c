/* Installs and removes the triggers that fill a change log. */
#include "capture/log.h"
#include "catalog/names.h"
#include "change/locks.h"
#include "readers/dumps.h"
#include "wire/query.h"

/*
 * The trigger runs inside other people's statements, and must never make one fail. It first tries
 * its INSERT on no rows, which locks the log and shows whether the log and the columns are still
 * there, and checks that the columns have their old types. If not, it logs nothing: the wiring has
 * changed, so the next refresh is full anyway. A column that has been made again as a virtual one
 * raises an internal error.
 *
 * The real INSERT stays outside the EXCEPTION block. Inside, each statement would take a
 * subtransaction ID, and 64 of those in one transaction slow down every session of the server.
 */
static const char body_sql[] =
    "#variable_conflict use_column\n"
    "DECLARE\n"
    "    fits boolean;\n"
    "BEGIN\n"
    "    BEGIN\n"
    "        WITH trial AS (%s FROM changed AS entry WHERE false)\n"
    "        SELECT %s INTO fits FROM changed AS entry LIMIT 1;\n"
    "    EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name\n"
    "                   OR internal_error THEN\n"
    "        RETURN NULL;\n"
    "    END;\n"
    "    IF fits THEN\n"
    "        %s FROM changed AS entry;\n"
    "        IF TG_OP = 'UPDATE' THEN\n"
    "            %s FROM earlier AS entry;\n"
    "        END IF;\n"
    "    END IF;\n"
    "    RETURN NULL;\n"
    "END";

/* A trigger with transition tables serves one event. TRUNCATE needs none: it changes the epoch. */
static const struct {
    const char *event;
    const char *transition;
} triggers[] = {
    {"insert", "NEW TABLE AS changed"},
    {"update", "OLD TABLE AS earlier NEW TABLE AS changed"},
    {"delete", "OLD TABLE AS changed"},
};

/* A statement fires only the triggers of the table that it names, so every partition has them. */
static const char members_sql[] =
    "SELECT %L::regclass UNION SELECT relid FROM pg_partition_tree(%L)";

/* Triggers stay behind on a table that was renamed, and on a partition that was detached. */
static const char strays_sql[] =
    "SELECT format('DROP TRIGGER %%I ON %%s', tgname, tgrelid::regclass)\n"
    "FROM pg_catalog.pg_trigger\n"
    "WHERE tgfoid = to_regprocedure(%L || '()') AND tgrelid NOT IN (%s)\n"
    "  AND pg_has_role((SELECT relowner FROM pg_catalog.pg_class WHERE oid = tgrelid), 'USAGE')";

/* Default privileges would show the log to roles that may not read the table, or let them attach
 * the function, which runs with our rights, to a table of their own. */
static const char revocations_sql[] =
    "SELECT DISTINCT format('REVOKE ALL ON %%s FROM %%s', object,\n"
    "                       CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)\n"
    "FROM (SELECT 'TABLE ' || oid::regclass, relowner, relacl\n"
    "      FROM pg_catalog.pg_class WHERE oid = %L::regclass\n"
    "    UNION ALL\n"
    "      SELECT 'FUNCTION ' || oid::regprocedure, proowner,\n"
    "             coalesce(proacl, acldefault('f', proowner))\n"
    "      FROM pg_catalog.pg_proc WHERE oid = to_regprocedure(%L || '()')\n"
    "     ) AS objects (object, owner, acl), aclexplode(acl)\n"
    "WHERE grantee <> owner";

/* CASE keeps a column's type and collation, and sheds its length and its domain's checks. */
static void queue_log(ingot_connection *connection, const ingot_change_log *log, const char *name)
{
    ingot_scope *scope = connection->scope;
    ingot_buffer columns = ingot_new_buffer(scope);
    for (size_t i = 0; i < log->columns.count; i++) {
        const char *column = log->columns.items[i];
        ingot_append_sql(&columns, ", CASE WHEN true THEN %I END AS %I", column, column);
    }
    POSTGRES_QUEUE(connection, "DROP TABLE IF EXISTS %s", name);
    /* A subscriber would halt on a log that it lacks, and no publication covers an unlogged one. */
    const bool hidden = postgres_session_of(connection)->publications.cover_state;
    POSTGRES_QUEUE(
        connection, "CREATE %sTABLE %s AS SELECT NULL::xid8 AS %I%s FROM %s WITH NO DATA",
        hidden ? "UNLOGGED " : "", name, POSTGRES_LOG_WRITER, columns.text, log->table->sql);
    /* Without an identity, a publication that came to cover it would forbid deleting from it. */
    POSTGRES_QUEUE(connection, "ALTER TABLE %s REPLICA IDENTITY FULL", name);
}

static ingot_status queue_function(ingot_connection *connection, const ingot_change_log *log,
                                   const char *name)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *types = NULL;
    INGOT_TRY(ingot_query(connection,
                          ingot_sql(scope,
                                    "SELECT attname, atttypid FROM pg_catalog.pg_attribute\n"
                                    "WHERE attrelid = %L::regclass ORDER BY attnum",
                                    log->table->sql),
                          &types));

    ingot_buffer targets = ingot_new_buffer(scope);
    ingot_buffer values = ingot_new_buffer(scope);
    ingot_buffer unchanged = ingot_new_buffer(scope);
    ingot_append(&unchanged, "true");
    for (size_t i = 0; i < types->count; i++) {
        const char *column = ingot_cell(types, i, 0);
        if (ingot_contains(&log->columns, column)) {
            ingot_append_sql(&targets, ", %I", column);
            ingot_append_sql(&values, ", entry.%I", column);
            ingot_append_sql(&unchanged, " AND pg_typeof(entry.%I)::oid = %L", column,
                             ingot_cell(types, i, 1));
        }
    }
    const char *insert = ingot_sql(scope, "INSERT INTO %s (%I%s) SELECT pg_current_xact_id()%s",
                                   name, POSTGRES_LOG_WRITER, targets.text, values.text);
    POSTGRES_QUEUE(connection,
                   "CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql\n"
                   "SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %L",
                   name, ingot_sql(scope, body_sql, insert, unchanged.text, insert, insert));
    return INGOT_OK;
}

/* Replacing a trigger leaves readers alone, which dropping one does not. ALWAYS makes it fire
 * under session_replication_role = replica too. */
static void queue_triggers(ingot_connection *connection, const char *table,
                           const ingot_relation *function, bool is_own)
{
    ingot_scope *scope = connection->scope;
    const char *condition =
        is_own ? ingot_sql(scope, "WHEN (current_setting(%L, true) IS DISTINCT FROM %L) ",
                           POSTGRES_REFRESHED_LOG, function->name)
               : "";
    for (size_t i = 0; i < INGOT_COUNT(triggers); i++) {
        const char *name = ingot_format(scope, POSTGRES_CAPTURE_TRIGGER "%s_%s",
                                        strchr(function->name, '_') + 1, triggers[i].event);
        POSTGRES_QUEUE(connection,
                       "CREATE OR REPLACE TRIGGER %I AFTER %s ON %s REFERENCING %s\n"
                       "FOR EACH STATEMENT %sEXECUTE FUNCTION %s()",
                       name, triggers[i].event, table, triggers[i].transition, condition,
                       function->sql);
        POSTGRES_QUEUE(connection, "ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I", table, name);
    }
}

ingot_status postgres_install_capture(ingot_connection *connection, const ingot_change_log *log)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *named = postgres_name_log(connection, log);
    const char *name = named->sql;
    const char *members_query = ingot_sql(scope, members_sql, log->table->sql, log->table->sql);
    const ingot_rows *members = NULL;
    const char *label = NULL;

    postgres_wait_for_vacuum(connection, log->table);
    POSTGRES_QUEUE(connection, "LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE", log->table->sql);
    postgres_queue_generated(connection, ingot_sql(scope, strays_sql, name, members_query));
    const ingot_rows *earlier = POSTGRES_ASK(connection, "SELECT to_regclass($1)", name);
    queue_log(connection, log, name);
    INGOT_TRY(queue_function(connection, log, name));
    if (ingot_cell(earlier, 0, 0) != NULL) {
        postgres_protect_dumps(connection, named);
    }
    INGOT_TRY(ingot_query(connection, members_query, &members));
    for (size_t i = 0; i < members->count; i++) {
        queue_triggers(connection, ingot_cell(members, i, 0), named, postgres_is_own_log(log));
    }
    postgres_queue_generated(connection, ingot_sql(scope, revocations_sql, name, name));

    INGOT_TRY(postgres_label_log(connection, log, &label));
    POSTGRES_QUEUE(connection, "COMMENT ON TABLE %s IS %L", name, label);
    POSTGRES_QUEUE(connection, "COMMENT ON FUNCTION %s() IS %L", name, label);
    return INGOT_OK;
}

ingot_status postgres_remove_capture(ingot_connection *connection, const ingot_change_log *log)
{
    const char *name = postgres_name_log(connection, log)->sql;
    postgres_protect_dumps(connection, NULL);
    /* Only its triggers can depend on a trigger function. */
    POSTGRES_QUEUE(connection, "DROP FUNCTION IF EXISTS %s() CASCADE", name);
    POSTGRES_QUEUE(connection, "DROP TABLE IF EXISTS %s", name);
    return INGOT_OK;
}
