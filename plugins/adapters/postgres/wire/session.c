#include "wire/session.h"

int32_t postgres_notice_level(const ingot_connection *connection, const PGresult *notice)
{
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *harmless = postgres_session_of(connection)->routine_warning;
    const bool routine =
        harmless != NULL && ingot_equal(PQresultErrorField(notice, PG_DIAG_SQLSTATE), harmless);
    return ingot_equal(severity, "WARNING") && !routine ? INGOT_LOG_WARNING : INGOT_LOG_DEBUG;
}

static void forward_notice(void *argument, const PGresult *notice)
{
    ingot_connection *connection = argument;
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (message != NULL) {
        connection->services->log(connection, postgres_notice_level(connection, notice), message);
    }
}

void postgres_forward_notices(ingot_connection *connection)
{
    PQsetNoticeReceiver(postgres_session_of(connection)->link, forward_notice, connection);
}

void postgres_end_watch(postgres_session *session)
{
    if (session->watch != NULL) {
        ingot_close_scope(session->watch->scope);
        session->watch = NULL;
    }
}
