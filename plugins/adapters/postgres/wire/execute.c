#include "wire/execute.h"

#include "wire/blocks.h"
#include "wire/formats.h"
#include "wire/pipeline.h"
#include "wire/settings.h"

static ingot_status run_all(ingot_connection *connection, const ingot_statements *statements)
{
    postgres_session *session = postgres_session_of(connection);
    ingot_statements all = {0};
    for (size_t i = 0; i < statements->count; i++) {
        const ingot_statement *statement = statements->items[i];
        if (session->in_transaction && ingot_equal(statement->sql, "COMMIT")) {
            postgres_add_clean_up(connection, &all);
        }
        postgres_note_statement(session, statement);
        postgres_add_exactly(connection, &all, statement);
    }
    INGOT_TRY(postgres_run_statements(connection, &all));
    for (size_t i = 0; i < all.count; i++) {
        INGOT_TRY(postgres_reprint(connection, all.items[i]));
    }
    return INGOT_OK;
}

ingot_status postgres_execute(ingot_connection *connection, const ingot_statements *statements)
{
    const ingot_status status = run_all(connection, statements);
    if (status != INGOT_OK && status != INGOT_LOST &&
        !postgres_session_of(connection)->in_transaction) {
        /* A script may have opened a transaction that the host knows nothing of. */
        INGOT_TRY(postgres_rollback(connection));
    }
    return status;
}
