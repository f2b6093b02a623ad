#include "execute/gate/implicit.h"

#include "base/text.h"
#include "execute/gate/secrecy.h"
#include "execute/transaction.h"
#include "sql/standalone.h"
#include "state/working.h"

typedef struct implicit {
    tracking *known;
    /* These two have names in lower case, and no schemas. */
    ingot_map *functions; /* those that may write */
    ingot_map *tables; /* those through which the destination can be written, as partitions are */
    ingot_names postponed;
    bool is_view; /* the destination is one, so its rows may be those of any table */
    bool is_open;
    bool is_pausing; /* it commits only to let a statement run that no transaction may hold */
    bool is_sending; /* the statement that is being queued has been looked at already */
    bool was_lost;   /* it was rolled back, with work that the plugin took for done */
} implicit;

typedef enum bearing {
    BEARING_NONE,
    BEARING_DIRECT,   /* the statement shows that it writes the destination */
    BEARING_INDIRECT, /* it may change the destination's rows or columns in some other way */
} bearing;

static void add_names(ingot_scope *scope, ingot_map *set, const ingot_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        ingot_map_put(scope, set, text_lower(scope, names->items[i]), set);
    }
}

static bool has_name(ingot_scope *scope, const ingot_map *set, const char *name)
{
    return ingot_map_get(scope, set, text_lower(scope, name)) != NULL;
}

ingot_status implicit_prepare(job *self, tracking *known)
{
    const ingot_ctx *ctx = &self->ctx;
    ingot_names functions = {0};
    ingot_names tables = {0};
    if (!self->node->is_custom) {
        return INGOT_OK;
    }
    INGOT_TRY(ctx->adapter->engine->list_indirect_writers(ctx->adapter, ctx->destination,
                                                          &functions, &tables));
    implicit *state = self->implicit = INGOT_NEW(self->lasting, implicit);
    *state = (implicit){.known = known,
                        .functions = ingot_new_map(self->lasting),
                        .tables = ingot_new_map(self->lasting),
                        .is_view = ctx->existing != NULL && ctx->existing->kind == INGOT_VIEW};
    add_names(self->lasting, state->functions, &functions);
    add_names(self->lasting, state->tables, &tables);
    return INGOT_OK;
}

bool implicit_is_innermost(const job *self)
{
    return self->implicit != NULL && self->implicit->is_open && self->ctx.adapter->depth == 1;
}

bool implicit_is_final(const job *self)
{
    return self->implicit != NULL && self->implicit->is_open && !self->implicit->is_pausing;
}

void implicit_note_kind(job *self, bool is_view)
{
    if (self->implicit != NULL) {
        self->implicit->is_view = is_view;
    }
}

void implicit_note_end(job *self, bool committed)
{
    implicit *state = self->implicit;
    if (state != NULL) {
        state->was_lost |= state->is_open && !committed;
        state->is_open = false;
    }
}

/* What bears on the destination */

/* A name without a schema may be the destination's. */
static bool is_destination(const job *self, const ingot_relation *relation)
{
    const ingot_relation *own = self->ctx.destination;
    return ingot_equal(relation->name, own->name) &&
           (relation->schema == NULL || ingot_equal(relation->schema, own->schema));
}

static bool is_ingots_own(const job *self, const ingot_relation *relation)
{
    return working_is_named(relation) ||
           (ingot_equal(relation->schema, self->ctx.settings->state_schema) &&
            text_starts_with(relation->name, "ingot_"));
}

static bool may_feed_destination(const job *self, const ingot_relation *relation)
{
    const implicit *state = self->implicit;
    return !is_destination(self, relation) && !is_ingots_own(self, relation) &&
           (state->is_view || has_name(self->ctx.scope, state->tables, relation->name));
}

/* Works out how a statement may affect the destination. The host's and the adapters' statements
 * hold the user's query in brackets, and calls inside those are ignored as the model's own
 * business. Their drops are announced through implicit_change. */
static bearing examine(job *self, const char *sql, bool is_users)
{
    ingot_scope *scope = self->ctx.scope;
    implicit *state = self->implicit;
    const ingot_relation *own = self->ctx.destination;
    const effects_summary found = effects_summarize(scope, sql);
    const effect direct = effects_on(scope, sql, own->schema, own->name);
    bool is_indirect = found.runs_code || direct == EFFECT_MAY_CHANGE;

    for (size_t i = 0; i < found.targets.count; i++) {
        const effect_target *target = &found.targets.items[i];
        const ingot_relation named = {.schema = target->schema, .name = target->name};
        const bool counts =
            target->what != EFFECT_DROPS || is_users || self->ctx.adapter->depth == 0;
        is_indirect |= counts && may_feed_destination(self, &named);
        state->is_view |= target->is_view && is_destination(self, &named);
    }
    const ingot_names *calls = is_users ? &found.calls : &found.outer_calls;
    for (size_t i = 0; i < calls->count; i++) {
        is_indirect |= has_name(scope, state->functions, calls->items[i]);
    }
    add_names(self->lasting, state->functions, &found.defined_functions);

    const bool writes =
        direct > EFFECT_MAY_CHANGE || (direct == EFFECT_MAY_CREATE && state->known->is_new);
    return is_indirect ? BEARING_INDIRECT : writes ? BEARING_DIRECT : BEARING_NONE;
}

/* Opening and ending */

static ingot_status join(job *self, bearing what)
{
    if (what != BEARING_NONE && self->ctx.adapter->depth == 0) {
        INGOT_TRY(transaction_begin(&self->ctx, 0));
        self->implicit->is_open = true;
    }
    if (what == BEARING_INDIRECT) {
        tracking_note_indirect_change(self->implicit->known);
        self->ledger->written |= self->implicit->is_view;
    }
    return INGOT_OK;
}

static ingot_status commit_early(job *self)
{
    self->implicit->is_pausing = true;
    const ingot_status status =
        implicit_is_innermost(self) ? transaction_commit(&self->ctx) : INGOT_OK;
    self->implicit->is_pausing = false;
    return status;
}

/* A plugin's transaction that may have changed the destination is kept open as the implicit one. It
 * is too early to audit, since the next statement may complete the change. */
bool implicit_take_over(job *self)
{
    implicit *state = self->implicit;
    if (state == NULL || state->is_open || !self->ledger->is_plain ||
        state->known->pending != EFFECT_MAY_CHANGE ||
        state->known->destination.verdict != VERDICT_NONE) {
        return false;
    }
    state->is_open = true;
    return true;
}

static ingot_status run_postponed(job *self, const char *sql)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_status status = connection_run_script(ctx->adapter, sql, NULL);
    if (status != INGOT_FAILED || ctx->scope->error == NULL) {
        return status;
    }
    ingot_log(ctx, INGOT_LOG_WARNING, "%s waited for the commit, and then failed: %s", sql,
              ctx->scope->error->message);
    ctx->scope->error = NULL;
    return INGOT_OK;
}

ingot_status implicit_finish(job *self)
{
    ingot_scope *scope = self->ctx.scope;
    const implicit *state = self->implicit;
    if (state == NULL) {
        return INGOT_OK;
    }
    if (state->was_lost) {
        ingot_fail(scope, "transaction_failed",
                   "materialization \"%s\" went on after its changes were rolled back",
                   self->node->materialized);
        return ingot_hint(scope, "let the first error end the model");
    }
    INGOT_TRY(state->is_open ? transaction_commit(&self->ctx) : INGOT_OK);
    for (size_t i = 0; i < state->postponed.count; i++) {
        INGOT_TRY(run_postponed(self, state->postponed.items[i]));
    }
    return INGOT_OK;
}

/* Statements and changes */

/* Handles a statement that cannot run in a transaction. Maintenance is postponed until after the
 * commit. Anything else forces an early commit, since later statements may depend on it. */
static ingot_status make_way(job *self, const char *sql, standalone kind, bool *postponed)
{
    *postponed = kind == STANDALONE_UPKEEP && implicit_is_innermost(self);
    if (*postponed) {
        INGOT_PUSH(self->lasting, self->implicit->postponed, ingot_copy(self->lasting, sql));
        return INGOT_OK;
    }
    return commit_early(self);
}

ingot_status implicit_note_statement(job *self, const char *sql, bool *postponed)
{
    if (self->implicit == NULL || self->implicit->is_sending || self->ledger->transient) {
        return INGOT_OK;
    }
    const standalone kind = standalone_kind(self->ctx.scope, sql);
    return kind != STANDALONE_NO ? make_way(self, sql, kind, postponed)
                                 : join(self, examine(self, sql, false));
}

/* A step that fails undoes only itself, as it would outside a transaction, if the engine can. */
static ingot_status run_step(job *self, bearing what, ingot_step step, void *argument)
{
    ingot_ctx *ctx = &self->ctx;
    const bool opens = what != BEARING_NONE && ctx->adapter->depth == 0;
    const bool nests = implicit_is_innermost(self) &&
                       (ctx->adapter->engine->capabilities & INGOT_CAN_SAVEPOINT) != 0;
    INGOT_TRY(nests ? transaction_begin(ctx, 0) : INGOT_OK);
    INGOT_TRY(join(self, what));
    const ingot_status status = step(ctx, argument);
    if (opens && status != INGOT_OK) {
        self->implicit->is_open = false;
        transaction_rollback(ctx);
    }
    return nests ? transaction_end(ctx, status) : status;
}

ingot_status implicit_change(ingot_ctx *ctx, const ingot_relation *relation, ingot_step step,
                             void *argument)
{
    job *self = job_of(ctx);
    if (self->implicit == NULL || relation->name == NULL) {
        return step(ctx, argument);
    }
    const bearing what = is_destination(self, relation)         ? BEARING_DIRECT
                         : may_feed_destination(self, relation) ? BEARING_INDIRECT
                                                                : BEARING_NONE;
    return run_step(self, what, step, argument);
}

typedef struct users_statement {
    const char *sql;
    const ingot_names *parameters;
    const ingot_rows **rows;
} users_statement;

static ingot_status send(ingot_ctx *ctx, void *argument)
{
    const users_statement *given = argument;
    implicit *state = job_of(ctx)->implicit;
    const bool has_parameters = given->parameters != NULL && given->parameters->count > 0;
    if (state != NULL) {
        state->is_sending = true;
    }
    *given->rows = ingot_queue_query(ctx->adapter, given->sql, given->parameters,
                                     has_parameters ? 0 : INGOT_SCRIPT);
    if (state != NULL) {
        state->is_sending = false;
    }
    return ingot_flush(ctx->adapter);
}

/* These SQLSTATEs say that the statement forbids a transaction, or commits by itself. */
static bool wants_no_transaction(const ingot_error *error)
{
    return ingot_equal(error->sqlstate, "25001") || ingot_equal(error->sqlstate, "2D000");
}

ingot_status implicit_run_sql(ingot_ctx *ctx, const char *sql, const ingot_names *parameters,
                              const ingot_rows **rows)
{
    job *self = job_of(ctx);
    users_statement given = {sql, parameters, rows};
    INGOT_TRY(secrecy_check_tables(self, sql));
    if (self->implicit == NULL) {
        return send(ctx, &given);
    }
    const standalone kind = standalone_kind(self->ctx.scope, sql);
    if (kind == STANDALONE_NO) {
        const ingot_status status = run_step(self, examine(self, sql, true), send, &given);
        if (status != INGOT_FAILED || !wants_no_transaction(ctx->scope->error) ||
            (ctx->adapter->depth > 0 && !implicit_is_innermost(self))) {
            return status;
        }
        ctx->scope->error = NULL;
    }
    bool postponed = false;
    INGOT_TRY(make_way(self, sql, kind, &postponed));
    *rows = INGOT_MAKE(ctx->scope, ingot_rows, .affected = -1);
    return postponed ? INGOT_OK : send(ctx, &given);
}
