#include "state.h"

#include "catalog/catalog.h"
#include "change/write.h"
#include "session/names.h"
#include "session/statement.h"

static const char *state_table(const ingot_connection *connection)
{
    return ingot_sql(connection->scope, "%I.%I.%I", connection->database_name,
                     connection->settings->state_schema, "ingot_state");
}

ingot_status duckdb_open_state(ingot_connection *connection, bool create)
{
    duckdb_database *database = duckdb_session_of(connection)->database;
    const ingot_rows *found = NULL;

    INGOT_TRY(duckdb_probe(
        connection, ingot_sql(connection->scope, "DESCRIBE %s", state_table(connection)), &found));
    database->has_state = found != NULL;
    if (!create || found != NULL) {
        return INGOT_OK;
    }
    /* The table needs no key, since only the holder of a destination's claim writes its records. */
    INGOT_TRY(duckdb_ensure_schema(connection, connection->settings->state_schema));
    INGOT_TRY(ingot_execute(connection, ingot_sql(connection->scope,
                                                  "CREATE TABLE IF NOT EXISTS %s (\n"
                                                  "    kind VARCHAR NOT NULL,\n"
                                                  "    schema_name VARCHAR NOT NULL,\n"
                                                  "    relation_name VARCHAR NOT NULL,\n"
                                                  "    document VARCHAR NOT NULL)",
                                                  state_table(connection))));
    database->has_state = true;
    return INGOT_OK;
}

ingot_status duckdb_read_records(ingot_connection *connection, const char *kind,
                                 const ingot_relation *destination, ingot_records *records)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = NULL;

    *records = (ingot_records){0};
    if (!duckdb_session_of(connection)->database->has_state) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope,
                  "SELECT kind, schema_name, relation_name, document\n"
                  "FROM %s WHERE %s ORDER BY ALL",
                  state_table(connection),
                  destination != NULL
                      ? duckdb_match_relation(scope, destination->schema, destination->name)
                      : ingot_sql(scope, "kind = %L", kind)),
        &rows));
    for (size_t i = 0; i < rows->count; i++) {
        INGOT_PUSH(scope, *records,
                   INGOT_MAKE(scope, ingot_record, .kind = ingot_cell(rows, i, 0),
                              .schema = ingot_cell(rows, i, 1), .name = ingot_cell(rows, i, 2),
                              .document = ingot_cell(rows, i, 3)));
    }
    return INGOT_OK;
}

ingot_status duckdb_write_record(ingot_connection *connection, const ingot_record *record)
{
    ingot_scope *scope = connection->scope;
    const char *table = state_table(connection);

    ingot_queue(connection,
                ingot_sql(scope, "DELETE FROM %s WHERE kind = %L AND %s", table, record->kind,
                          duckdb_match_relation(scope, record->schema, record->name)));
    if (record->document != NULL) {
        ingot_queue(connection,
                    ingot_sql(scope, "INSERT INTO %s VALUES (%L, %L, %L, %L)", table, record->kind,
                              record->schema, record->name, record->document));
    }
    return INGOT_OK;
}

/* Makes `wanted` the session's claim, unless another session holds it. 0 gives the claim up. */
static bool hold(duckdb_session *session, uint64_t wanted)
{
    duckdb_database *database = session->database;
    bool taken = false;

    pthread_mutex_lock(&database->lock);
    for (const duckdb_session *other = database->sessions; other != NULL; other = other->next) {
        taken |= other != session && other->claimed == wanted;
    }
    session->claimed = taken ? 0 : wanted;
    pthread_mutex_unlock(&database->lock);
    return !taken;
}

ingot_status duckdb_claim(ingot_connection *connection, ingot_claim *claim)
{
    ingot_scope *scope = connection->scope;

    if (!hold(duckdb_session_of(connection), duckdb_hash_name(scope, claim->destination))) {
        claim->holder = "another worker of this run";
        ingot_fail(scope, "claimed", "\"%s\" is being built by %s",
                   ingot_display(scope, claim->destination), claim->holder);
        return INGOT_RETRY;
    }
    ingot_status status = duckdb_inspect_one(connection, claim->destination);
    if (status == INGOT_OK && claim->destination->indexes.count > 0) {
        /* A materialization may send a DELETE of its own, which needs the indexes loaded. */
        duckdb_load_indexes(connection, claim->destination);
        status = ingot_flush(connection);
    }
    if (status == INGOT_OK) {
        status = duckdb_read_records(connection, NULL, claim->destination, &claim->records);
    }
    if (status != INGOT_OK) {
        duckdb_release(connection);
    }
    return status;
}

ingot_status duckdb_release(ingot_connection *connection)
{
    if (connection->session != NULL) {
        hold(duckdb_session_of(connection), 0);
    }
    return INGOT_OK;
}

/* Nobody holds locks in DuckDB. */
ingot_status duckdb_find_blockers(ingot_connection *connection, const ingot_relation *relation,
                                  const char **blockers)
{
    (void)connection;
    (void)relation;
    *blockers = NULL;
    return INGOT_OK;
}
