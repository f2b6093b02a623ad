#include "state/records.h"

#include "catalog/catalog.h"
#include "change/objects.h"
#include "citus/limits.h"
#include "replication/coverage.h"
#include "replication/ddl.h"
#include "wire/error.h"
#include "wire/query.h"

#define STATE_TABLE "ingot_state"

enum { RECORD_KIND, RECORD_SCHEMA, RECORD_NAME, RECORD_DOCUMENT, RECORD_IDENTITY };
#define SELECT_RECORDS "SELECT kind, schema_name, relation_name, document, identity FROM %s\n"

enum {
    STATE_EXISTS,
    STATE_READABLE,
    STATE_WRITABLE,
    STATE_SCHEMA_EXISTS,
    STATE_ROLE,
    STATE_PUBLISHED
};
/* clang-format off */
static const char access_query[] =
    "SELECT state.oid IS NOT NULL,\n"
    "       has_schema_privilege(namespace, 'USAGE') AND has_table_privilege(state.oid, "
    "'SELECT'),\n"
    "       has_table_privilege(state.oid, 'INSERT') AND has_table_privilege(state.oid, 'UPDATE')\n"
    "       AND has_table_privilege(state.oid, 'DELETE'),\n"
    "       namespace IS NOT NULL, current_user, " POSTGRES_IS_SCHEMA_PUBLISHED("namespace") "\n"
    "FROM to_regnamespace(quote_ident($1)) AS namespace,\n"
    "     (SELECT " POSTGRES_RELATION_OID ") AS state (oid)";
/* clang-format on */

static const char *table_name(const ingot_connection *connection)
{
    return ingot_sql(connection->scope, "%I." STATE_TABLE, connection->settings->state_schema);
}

const char *postgres_state_table(const ingot_connection *connection)
{
    postgres_database *database = connection->database;
    return atomic_load(&database->lacks_state) ? NULL : table_name(connection);
}

static ingot_status refuse_state(ingot_connection *connection, const ingot_rows *access,
                                 const char *cause)
{
    ingot_scope *scope = connection->scope;
    const char *schema = connection->settings->state_schema;
    const char *role = ingot_cell(access, 0, STATE_ROLE);
    const char *grant =
        ingot_sql(scope, "GRANT CREATE ON DATABASE %I TO %I", connection->database_name, role);
    if (postgres_boolean(access, 0, STATE_EXISTS)) {
        grant = ingot_sql(scope,
                          "GRANT USAGE ON SCHEMA %I TO %I; "
                          "GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I",
                          schema, role, table_name(connection), role);
    } else if (postgres_boolean(access, 0, STATE_SCHEMA_EXISTS)) {
        grant = ingot_sql(scope, "GRANT USAGE, CREATE ON SCHEMA %I TO %I", schema, role);
    }
    ingot_fail(scope, "state_unusable", "role \"%s\" cannot keep Ingot's state in schema \"%s\"",
               role, schema);
    ingot_set_detail(scope, cause);
    return ingot_hint(scope, "set settings.state_schema to a schema that the role owns, or run: %s",
                      grant);
}

static const char *definition(const ingot_connection *connection)
{
    return ingot_sql(connection->scope,
                     "CREATE TABLE IF NOT EXISTS %s (\n"
                     "    schema_name text COLLATE \"C\",\n"
                     "    relation_name text COLLATE \"C\",\n"
                     "    kind text COLLATE \"C\",\n"
                     "    document text NOT NULL,\n"
                     "    identity oid,\n"
                     "    PRIMARY KEY (schema_name, relation_name, kind)\n"
                     ")",
                     table_name(connection));
}

ingot_status postgres_admit_new_state(ingot_connection *connection)
{
    const ingot_relation *table =
        ingot_new_relation(connection->scope, connection->settings->state_schema, STATE_TABLE);
    return postgres_admit_definition(connection, table, definition(connection));
}

/* IF NOT EXISTS does not see a table that is not committed yet, so first runs take turns. */
static ingot_status create_state(ingot_connection *connection)
{
    const char *table = table_name(connection);
    POSTGRES_QUEUE(connection, "SELECT pg_advisory_xact_lock(%D)",
                   (int64_t)ingot_hash(connection->scope, table));
    INGOT_TRY(postgres_ensure_schema(connection, connection->settings->state_schema));
    ingot_queue(connection, definition(connection));
    POSTGRES_QUEUE(connection, "SELECT FROM %s LIMIT 0", table);
    return INGOT_OK;
}

ingot_status postgres_open_state(ingot_connection *connection, bool create)
{
    ingot_scope *scope = connection->scope;
    postgres_database *database = connection->database;
    const ingot_rows *access =
        POSTGRES_ASK(connection, access_query, connection->settings->state_schema, STATE_TABLE);
    INGOT_TRY(ingot_flush(connection));

    const bool exists = postgres_boolean(access, 0, STATE_EXISTS);
    if (exists && (!postgres_boolean(access, 0, STATE_READABLE) ||
                   (create && !postgres_boolean(access, 0, STATE_WRITABLE)))) {
        return refuse_state(connection, access, NULL);
    }
    if (!exists && create) {
        INGOT_TRY(postgres_boolean(access, 0, STATE_PUBLISHED)
                      ? postgres_admit_new_state(connection)
                      : INGOT_OK);
        INGOT_TRY(ingot_connection_begin(connection, 0));
        const ingot_status status = ingot_connection_end(connection, create_state(connection));
        if (status == INGOT_FAILED &&
            postgres_failed_with(scope, SQLSTATE_INSUFFICIENT_PRIVILEGE)) {
            return refuse_state(connection, access, scope->error->message);
        }
        INGOT_TRY(status);
    }
    atomic_store(&database->lacks_state, !exists && !create);
    return INGOT_OK;
}

const ingot_rows *postgres_queue_records(ingot_connection *connection,
                                         const ingot_relation *destination)
{
    const char *table = postgres_state_table(connection);
    if (table == NULL) {
        return NULL;
    }
    const char *sql = ingot_sql(
        connection->scope,
        SELECT_RECORDS "WHERE schema_name = $1 AND relation_name = $2 AND kind <> 'lease'", table);
    return POSTGRES_ASK(connection, sql, destination->schema, destination->name);
}

ingot_records postgres_collect_records(ingot_scope *scope, const ingot_rows *rows)
{
    ingot_records records = {0};
    for (size_t row = 0; rows != NULL && row < rows->count; row++) {
        INGOT_PUSH(scope, records,
                   INGOT_MAKE(scope, ingot_record, .kind = ingot_cell(rows, row, RECORD_KIND),
                              .schema = ingot_cell(rows, row, RECORD_SCHEMA),
                              .name = ingot_cell(rows, row, RECORD_NAME),
                              .document = ingot_cell(rows, row, RECORD_DOCUMENT),
                              .identity = ingot_cell(rows, row, RECORD_IDENTITY)));
    }
    return records;
}

ingot_status postgres_read_records(ingot_connection *connection, const char *kind,
                                   const ingot_relation *destination, ingot_records *records)
{
    const char *table = postgres_state_table(connection);
    const ingot_rows *rows = NULL;
    if (destination != NULL) {
        rows = postgres_queue_records(connection, destination);
    } else if (table != NULL) {
        const char *sql =
            ingot_sql(connection->scope, SELECT_RECORDS "WHERE kind = $1 ORDER BY 2, 3", table);
        rows = POSTGRES_ASK(connection, sql, kind);
    }
    INGOT_TRY(ingot_flush(connection));
    *records = postgres_collect_records(connection->scope, rows);
    return INGOT_OK;
}

ingot_status postgres_write_record(ingot_connection *connection, const ingot_record *record)
{
    ingot_scope *scope = connection->scope;
    if (record->document == NULL) {
        const char *sql = ingot_sql(
            scope, "DELETE FROM %s WHERE schema_name = $1 AND relation_name = $2 AND kind = $3",
            table_name(connection));
        POSTGRES_ASK(connection, sql, record->schema, record->name, record->kind);
        return INGOT_OK;
    }
    /* A transaction that has written nothing has no identifier, and its commit does not wait for
     * the disk. So a record that only marks the commit is then left unwritten. */
    const bool needed = !record->only_marks_commit || citus_may_write_on_workers(connection);
    const char *sql =
        ingot_sql(scope,
                  "INSERT INTO %s (schema_name, relation_name, kind, document, identity)\n"
                  "SELECT $1::text, $2::text, $3::text, $4, present.oid\n"
                  "FROM (SELECT " POSTGRES_RELATION_OID " OFFSET 0) AS present (oid)\n"
                  "WHERE $5 OR pg_current_xact_id_if_assigned() IS NOT NULL\n"
                  "   OR NOT EXISTS (SELECT FROM %s\n"
                  "                  WHERE schema_name = $1 AND relation_name = $2 AND kind = $3\n"
                  "                    AND identity = present.oid)\n"
                  "ON CONFLICT (schema_name, relation_name, kind)\n"
                  "DO UPDATE SET document = excluded.document, identity = excluded.identity",
                  table_name(connection), table_name(connection));
    POSTGRES_ASK(connection, sql, record->schema, record->name, record->kind, record->document,
                 needed ? "t" : "f");
    return INGOT_OK;
}
