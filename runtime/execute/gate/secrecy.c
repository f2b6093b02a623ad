#include "execute/gate/secrecy.h"

#include <ctype.h>

#include "base/secrets.h"
#include "sql/effects.h"
#include "sql/lexer.h"

/* A secret that is at least this long is assumed never to occur in another word by chance. */
enum { DISTINCT_LENGTH = 8 };

static bool was_given(const job *self, const char *word)
{
    const ingot_ctx *ctx = &self->ctx;
    return secrets_find(ctx->sql, word) != NULL ||
           secrets_find(ingot_to_json(ctx->scope, ctx->options), word) != NULL ||
           secrets_find(ingot_to_json(ctx->scope, ctx->vars), word) != NULL;
}

/* Whether `text` contains the secret. A short secret inside a longer word counts only if that word
 * is in the model's SQL, options or vars. */
static bool holds(const job *self, const char *text, const char *secret)
{
    for (const char *at = secrets_find(text, secret); at != NULL;
         at = secrets_find(at + 1, secret)) {
        const size_t length = secrets_match(at, secret);
        const char *start = at;
        const char *end = at + length;
        while (start > text && isalnum((unsigned char)start[-1])) {
            start--;
        }
        while (isalnum((unsigned char)*end)) {
            end++;
        }
        if (length >= DISTINCT_LENGTH || (size_t)(end - start) == length ||
            was_given(self, ingot_copy_bytes(self->ctx.scope, start, (size_t)(end - start)))) {
            return true;
        }
    }
    return false;
}

/* `text` may be NULL. */
static const ingot_error *check(job *self, const char *text, const char *holder, const char *hint)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    for (size_t i = 0; text != NULL && i < model->secrets.count; i++) {
        if (holds(self, text, model->secrets.items[i])) {
            return INGOT_MAKE(
                scope, ingot_error, .code = "stored_secret", .place = model->place,
                .message = ingot_format(scope, "materialization \"%s\" would put a secret in %s",
                                        model->materialized, holder),
                .detail = "the engine would store it where others can read it", .hint = hint);
        }
    }
    return NULL;
}

#define ONLY_IN_TABLES "use a secret only in a query whose rows are stored in a table"

const ingot_error *secrecy_check_statement(job *self, const char *sql)
{
    return self->node->secrets.count == 0
               ? NULL
               : check(self, effects_stored_text(self->ctx.scope, sql),
                       "a view, a function, a comment or another definition", ONLY_IN_TABLES);
}

const ingot_error *secrecy_check_view(job *self, const char *query)
{
    return check(self, query, "a view", ONLY_IN_TABLES);
}

const ingot_error *secrecy_check_state(job *self, const ingot_value *state)
{
    static const char hint[] = "leave it out of the state; to notice a change, keep a hash of it";
    const ingot_error *found = check(self, state->key, "the state", hint);
    found = found != NULL ? found : check(self, state->text, "the state", hint);
    for (size_t i = 0; found == NULL && i < state->items.count; i++) {
        found = secrecy_check_state(self, state->items.items[i]);
    }
    return found;
}

/* Whether `text`, which may be NULL, holds a secret that the model's SQL or its plugin was given.
 */
static bool holds_any(const job *self, const char *text, size_t shortest)
{
    const ingot_names *lists[] = {&self->node->sql_secrets, &self->node->secrets};
    for (size_t i = 0; i < INGOT_COUNT(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            const char *secret = lists[i]->items[j];
            if (strlen(secret) >= shortest && secrets_find(text, secret) != NULL) {
                return true;
            }
        }
    }
    return false;
}

/* Whether the column's name or type reveals a secret. A short secret counts only in a name that has
 * quotes or brackets, as one made from an expression does. Elsewhere it may occur by chance. */
static bool shows_secret(const job *self, const ingot_column *column)
{
    return holds_any(self, column->name,
                     strpbrk(column->name, "'(") != NULL ? 0 : DISTINCT_LENGTH) ||
           holds_any(self, column->type, DISTINCT_LENGTH);
}

/* Describes the query, and ignores an error in it, which will be reported when it runs. A
 * savepoint, where the engine has them, keeps that error from aborting an open transaction. */
static ingot_status try_to_describe(ingot_connection *connection, const char *query,
                                    ingot_columns *columns)
{
    const bool nests =
        connection->depth > 0 && (connection->engine->capabilities & INGOT_CAN_SAVEPOINT) != 0;
    INGOT_TRY(ingot_flush(connection));
    INGOT_TRY(nests ? ingot_connection_begin(connection, 0) : INGOT_OK);
    ingot_status status = connection->engine->describe(connection, query, columns);
    status = nests ? ingot_connection_end(connection, status) : status;
    if (status == INGOT_FAILED) {
        connection->scope->error = NULL;
        return INGOT_OK;
    }
    return status;
}

ingot_status secrecy_check_columns(job *self, ingot_connection *connection, const char *query)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_columns columns = {0};
    if (!holds_any(self, query, 0)) {
        return INGOT_OK;
    }
    INGOT_TRY(try_to_describe(connection, lexer_strip_semicolon(scope, query), &columns));
    for (size_t i = 0; i < columns.count; i++) {
        if (shows_secret(self, columns.items[i])) {
            ingot_fail_at(scope, self->node->place, "stored_secret",
                          "the name or the type of column %zu would hold a secret", i + 1);
            ingot_detail(scope, "the engine would store it where others can read it");
            return ingot_hint(scope, "give the column a name of its own, with AS");
        }
    }
    return INGOT_OK;
}

ingot_status secrecy_check_tables(job *self, const char *sql)
{
    const ingot_names queries =
        holds_any(self, sql, 0) ? effects_table_queries(self->ctx.scope, sql) : (ingot_names){0};
    for (size_t i = 0; i < queries.count; i++) {
        INGOT_TRY(secrecy_check_columns(self, self->ctx.adapter, queries.items[i]));
    }
    return INGOT_OK;
}
