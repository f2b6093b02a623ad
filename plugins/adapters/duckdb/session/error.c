#include "session/error.h"

#include <stdlib.h>

#define CONFLICT "40001"

static const char *find_sqlstate(const ingot_value *report, const char *message)
{
    static const struct {
        const char *type;
        const char *words; /* in the message */
        const char *sqlstate;
    } causes[] = {
        {"Parser", "", "42601"},
        {"Binder", "Referenced column", "42703"},
        {"Binder", "does not have a column", "42703"},
        {"Binder", "", "42000"},
        {"Catalog", "Table with name", "42P01"},
        {"Catalog", "", "42704"},
        {"Conversion", "", "22018"},
        {"Out of Range", "", "22003"},
        {"Constraint", "", "23000"},
        {"TransactionContext", "constraint violation", "23000"},
        {"TransactionContext", "onflict", CONFLICT},
    };
    for (size_t i = 0; i < INGOT_COUNT(causes); i++) {
        if (ingot_is(report, "exception_type", causes[i].type) &&
            strstr(message, causes[i].words) != NULL) {
            return causes[i].sqlstate;
        }
    }
    return NULL;
}

/* The parser counts characters, and everything after it counts bytes. */
static int64_t find_position(const ingot_value *report, const char *statement)
{
    const char *position = ingot_get_text(report, "position", NULL);
    if (position == NULL || statement == NULL) {
        return 0;
    }
    const bool in_characters = ingot_is(report, "exception_type", "Parser");
    int64_t offset = 0;
    for (int64_t left = strtoll(position, NULL, 10); left > 0 && statement[offset] != '\0';) {
        offset++;
        left -= !in_characters || ((uint8_t)statement[offset] & 0xC0) != 0x80;
    }
    return offset + 1;
}

ingot_status duckdb_explain(ingot_scope *scope, const char *statement)
{
    ingot_error *error = scope->error;
    const char *json = strstr(error->message, "{\"exception_type\"");
    ingot_value *report = NULL;

    if (json == NULL || ingot_from_json(scope, json, &report) != INGOT_OK) {
        report = NULL;
        scope->error = error;
    }
    const char *message = ingot_get_text(report, "exception_message", error->message);
    const size_t headline = strcspn(message, "\n");
    const char *rest = message + headline + strspn(message + headline, "\n");

    error->message = ingot_copy_bytes(scope, message, headline);
    error->detail = *rest != '\0' ? rest : NULL;
    error->sqlstate = find_sqlstate(report, message);
    error->statement = statement;
    error->position = find_position(report, statement);
    return ingot_equal(error->sqlstate, CONFLICT) ? INGOT_RETRY : INGOT_FAILED;
}

bool duckdb_failed_for(const ingot_scope *scope, ingot_status status, duckdb_cause cause)
{
    static const char *const words[] = {
        [DUCKDB_OLD_STORAGE_FORMAT] = "not supported in storage versions",
        [DUCKDB_CHECKPOINT_AFTER_COMMIT] = "succeeded and is durable",
        [DUCKDB_NO_TRANSACTION] = "no transaction",
        [DUCKDB_INTERRUPTED] = "Interrupted!",
    };
    return status == INGOT_FAILED && strstr(scope->error->message, words[cause]) != NULL;
}

bool duckdb_failed_to_bind(const ingot_scope *scope, ingot_status status)
{
    return status == INGOT_FAILED && scope->error->sqlstate != NULL &&
           strncmp(scope->error->sqlstate, "42", 2) == 0;
}
