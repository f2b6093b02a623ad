#include "context/secrecy.h"

#include <ctype.h>

#include "base/secrets.h"
#include "sql/effects.h"

/* A secret of this length is in no other word by chance. */
enum { DISTINCT_LENGTH = 8 };

static bool was_given(const job *self, const char *word)
{
    const ingot_ctx *ctx = &self->ctx;
    return secrets_find(ctx->sql, word) != NULL ||
           secrets_find(ingot_to_json(ctx->scope, ctx->options), word) != NULL ||
           secrets_find(ingot_to_json(ctx->scope, ctx->vars), word) != NULL;
}

/* A short secret inside a longer word counts only if the model has that word. */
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
