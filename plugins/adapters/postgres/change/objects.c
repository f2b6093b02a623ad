#include "change/objects.h"

#include "catalog/catalog.h"
#include "catalog/names.h"
#include "change/lock_timeout.h"
#include "change/privileges.h"
#include "citus/limits.h"
#include "readers/dumps.h"
#include "readers/standbys.h"
#include "replication/ddl.h"
#include "wire/error.h"
#include "wire/query.h"

#include <ctype.h>
#include <stdio.h>

/* CREATE SCHEMA IF NOT EXISTS asks for the right to create before it looks, and still collides
 * with a creation that has not been committed. */
ingot_status postgres_ensure_schema(ingot_connection *connection, const char *schema)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *found =
        POSTGRES_ASK(connection, "SELECT to_regnamespace(quote_ident($1)) IS NOT NULL", schema);
    INGOT_TRY(ingot_flush(connection));
    if (postgres_boolean(found, 0, 0)) {
        return INGOT_OK;
    }

    INGOT_TRY(ingot_connection_begin(connection, 0));
    POSTGRES_QUEUE(connection, "CREATE SCHEMA %I", schema);
    postgres_mark_schema(connection, schema);
    const ingot_status status = ingot_connection_end(connection, ingot_flush(connection));
    if (status != INGOT_FAILED) {
        return status;
    }
    if (postgres_failed_with(scope, SQLSTATE_UNIQUE_VIOLATION) ||
        postgres_failed_with(scope, SQLSTATE_DUPLICATE_SCHEMA)) {
        scope->error = NULL;
        /* Taking any new lock makes the server forget that it has just missed the schema. */
        return ingot_execute(connection, "SELECT FROM pg_namespace LIMIT 0");
    }
    if (postgres_failed_with(scope, SQLSTATE_INSUFFICIENT_PRIVILEGE)) {
        ingot_detail(scope, "%s", scope->error->message);
        scope->error->message = ingot_format(scope, "cannot create schema \"%s\"", schema);
        ingot_hint(scope,
                   "have it created for this role, or grant the role CREATE on the database");
    }
    return status;
}

void postgres_note_delta(ingot_connection *connection, const ingot_relation *temporary)
{
    postgres_session *session = postgres_session_of(connection);
    (void)snprintf(session->newest_delta, sizeof session->newest_delta, "%s", temporary->name);
}

/* Returns whether the drop has been left to the commit: see postgres_note_delta. */
static bool drop_at_commit(ingot_connection *connection, const ingot_relation *relation)
{
    postgres_session *session = postgres_session_of(connection);
    if (connection->depth != 1 || citus_may_write_on_workers(connection) ||
        session->delta_to_drop[0] != '\0' || relation->schema != NULL ||
        !ingot_equal(relation->name, session->newest_delta)) {
        return false;
    }
    memcpy(session->delta_to_drop, session->newest_delta, sizeof session->delta_to_drop);
    return true;
}

ingot_status postgres_drop(ingot_connection *connection, const ingot_relation *relation)
{
    if (drop_at_commit(connection, relation)) {
        return INGOT_OK;
    }
    postgres_protect_dumps(connection, relation);
    /* A relation that was found in the catalog may have readers, and an enclosing transaction may
     * lack the short lock timeout. */
    const bool may_have_readers = relation->identity != NULL && connection->depth > 1;
    if (may_have_readers) {
        postgres_start_short_lock_timeout(connection);
    }
    /* Unqualified, the name of a temporary table that is gone could find another. */
    postgres_queue_own(
        connection,
        ingot_sql(connection->scope, "DROP %s IF EXISTS %I.%I", postgres_keyword(relation->kind),
                  relation->schema != NULL ? relation->schema : "pg_temp", relation->name));
    if (may_have_readers) {
        postgres_end_short_lock_timeout(connection);
    }
    return INGOT_OK;
}

/* ALTER TABLE renames and moves every kind of relation. */
ingot_status postgres_rename(ingot_connection *connection, const ingot_relation *relation,
                             const ingot_relation *to)
{
    const char *name = relation->name;
    postgres_protect_dumps(connection, relation);
    postgres_start_short_lock_timeout(connection);
    if (!ingot_equal(relation->schema, to->schema)) {
        /* Either name may be taken in the other schema. */
        name = postgres_interim_name(connection->scope, name, "moving");
        postgres_queue_own(connection, ingot_sql(connection->scope, "ALTER TABLE %s RENAME TO %I",
                                                 relation->sql, name));
        postgres_queue_own(connection,
                           ingot_sql(connection->scope, "ALTER TABLE %I.%I SET SCHEMA %I",
                                     relation->schema != NULL ? relation->schema : "pg_temp", name,
                                     to->schema));
    }
    postgres_queue_own(connection,
                       ingot_sql(connection->scope, "ALTER TABLE %I.%I RENAME TO %I",
                                 to->schema != NULL ? to->schema : "pg_temp", name, to->name));
    postgres_end_short_lock_timeout(connection);
    return INGOT_OK;
}

const char *postgres_index_statement(ingot_scope *scope, const ingot_relation *relation,
                                     const ingot_index *index, const char *name)
{
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "CREATE %sINDEX %I ON %s", index->unique ? "UNIQUE " : "", name,
                     relation->sql);
    if (index->method != NULL) {
        char *method = ingot_copy(scope, index->method);
        for (char *letter = method; *letter != '\0'; letter++) {
            *letter = (char)tolower((unsigned char)*letter);
        }
        ingot_append_sql(&sql, " USING %I", method);
    }
    ingot_append_sql(&sql, " (%N)", &index->columns);
    if (index->predicate != NULL) {
        ingot_append_sql(&sql, " WHERE %Q", index->predicate);
    }
    return sql.text;
}

const char *postgres_free_index_name(ingot_scope *scope, const char *schema, const char *name,
                                     const char *occasion)
{
    return ingot_sql(scope, "ALTER INDEX IF EXISTS %I.%I RENAME TO %I", schema, name,
                     postgres_interim_name(scope, name, occasion));
}

ingot_status postgres_fit(ingot_connection *connection, const ingot_relation *relation,
                          const ingot_fittings *fittings)
{
    if (fittings->drop_indexes.count > 0) {
        const ingot_alteration drops = {
            .size = sizeof drops, .table = relation, .drop_indexes = fittings->drop_indexes};
        INGOT_TRY(postgres_admit_alteration(connection, &drops, false, &(postgres_coverage){0}));
        postgres_protect_dumps(connection, relation);
        INGOT_TRY(relation->schema != NULL ? postgres_await_standbys(connection) : INGOT_OK);
    }
    for (size_t i = 0; i < fittings->drop_indexes.count; i++) {
        POSTGRES_QUEUE(connection, "DROP INDEX IF EXISTS %I.%I",
                       relation->schema != NULL ? relation->schema : "pg_temp",
                       fittings->drop_indexes.items[i]);
    }
    INGOT_TRY(postgres_fit_grants(connection, relation, fittings));
    for (size_t i = 0; i < fittings->create_indexes.count; i++) {
        const ingot_index *index = fittings->create_indexes.items[i];
        if (index->name_is_generated && relation->schema != NULL) {
            const char *occasion =
                ingot_format(connection->scope, "%s %s", connection->settings->run_id,
                             relation->identity != NULL ? relation->identity : "");
            ingot_queue(connection, postgres_free_index_name(connection->scope, relation->schema,
                                                             index->name, occasion));
        }
        ingot_queue(connection,
                    postgres_index_statement(connection->scope, relation, index, index->name));
    }
    if (fittings->comment != NULL) {
        POSTGRES_QUEUE(connection, "COMMENT ON %s %s IS %L", postgres_keyword(relation->kind),
                       relation->sql, fittings->comment);
    }
    for (size_t i = 0; i < fittings->column_comments.count; i++) {
        const ingot_column *column = fittings->column_comments.items[i];
        if (column->comment != NULL) {
            POSTGRES_QUEUE(connection, "COMMENT ON COLUMN %s.%I IS %L", relation->sql, column->name,
                           column->comment);
        }
    }
    return INGOT_OK;
}
