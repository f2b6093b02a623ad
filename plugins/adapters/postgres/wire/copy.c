#include "wire/copy.h"

#include "wire/error.h"

static bool is_copying(const PGresult *result)
{
    return PQresultStatus(result) == PGRES_COPY_IN || PQresultStatus(result) == PGRES_COPY_OUT;
}

ingot_status postgres_start_copy(ingot_connection *connection, const char *sql)
{
    PGconn *link = postgres_session_of(connection)->link;

    INGOT_TRY(ingot_announce(connection, sql));
    PGresult *result = PQexecParams(link, sql, 0, NULL, NULL, NULL, NULL, 0);
    const ingot_status status =
        is_copying(result) ? INGOT_OK : postgres_fail(connection, result, sql);
    PQclear(result);
    return status;
}

ingot_status postgres_send_copy(ingot_connection *connection, const char *sql, const char *data,
                                size_t length)
{
    PGconn *link = postgres_session_of(connection)->link;

    for (size_t sent = 0; sent < length; sent += POSTGRES_COPY_MESSAGE_BYTES) {
        const size_t left = length - sent;
        const int size =
            left < POSTGRES_COPY_MESSAGE_BYTES ? (int)left : POSTGRES_COPY_MESSAGE_BYTES;
        if (PQputCopyData(link, data + sent, size) != 1) {
            return postgres_fail(connection, NULL, sql);
        }
    }
    return INGOT_OK;
}

ingot_status postgres_end_copy(ingot_connection *connection, const char *sql, ingot_status status)
{
    PGconn *link = postgres_session_of(connection)->link;

    PQputCopyEnd(link, status == INGOT_OK ? NULL : "the rows stopped arriving");
    if (status != INGOT_OK) {
        postgres_discard_results(link);
        return status;
    }
    return postgres_finish_copy(connection, sql);
}

ingot_status postgres_finish_copy(ingot_connection *connection, const char *sql)
{
    PGconn *link = postgres_session_of(connection)->link;
    PGresult *result = PQgetResult(link);
    ingot_status status = INGOT_OK;

    if (PQresultStatus(result) != PGRES_COMMAND_OK) {
        status = postgres_fail(connection, is_copying(result) ? NULL : result, sql);
        /* Only the context says which row and column a value was refused in. */
        const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
        const char *column = context != NULL ? strstr(context, ", column ") : NULL;
        if (column != NULL) {
            ingot_error *error = connection->scope->error;
            column += strlen(", column ");
            error->message = ingot_format(connection->scope, "column \"%.*s\": %s",
                                          (int)strcspn(column, ":\n"), column, error->message);
        }
    }
    PQclear(result);
    postgres_discard_results(link);
    return status;
}

void postgres_discard_results(PGconn *link)
{
    for (bool more = true; more;) {
        PGresult *result = PQgetResult(link);
        more = result != NULL && !is_copying(result);
        PQclear(result);
    }
}
