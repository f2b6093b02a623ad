/* The queue that every statement passes through, and nested transactions on top of it. */
#include "connection/link.h"

#include <ingot/tokens.h>

#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "sql/loss.h"

enum { PAUSE_SLICE_MS = 20, IDLE_US = 1000000 };

static engine_link *link_of(const ingot_connection *connection)
{
    return (engine_link *)connection;
}

static void clear_queue(engine_link *self)
{
    if (self->queue_scope != NULL) {
        ingot_close_scope(self->queue_scope);
    }
    self->queue_scope = NULL;
    self->refusal = NULL;
    memset(&self->queue, 0, sizeof self->queue);
}

/* Marks the connection as lost, so that it sends no more statements. The adapter keeps its session
 * until the link is disconnected, since a running operation or a plugin may still use it. */
static void lose(engine_link *self)
{
    pthread_mutex_lock(&self->lock);
    self->connected = false;
    pthread_mutex_unlock(&self->lock);
    clear_queue(self);
}

void link_disconnect(engine_link *self)
{
    const bool has_session = self->connected || self->public.session != NULL;
    lose(self);
    if (has_session) {
        self->public.engine->disconnect(&self->public);
    }
    self->public.session = NULL;
    self->tainted = false;
}

void link_probe(engine_link *self)
{
    ingot_scope *scope = self->public.scope;
    ingot_error *before = scope->error;
    if (!self->connected || self->public.depth > 0 ||
        clock_monotonic() - self->last_used < IDLE_US) {
        return;
    }
    const ingot_statement *probe[] = {&(ingot_statement){sizeof(ingot_statement), "SELECT 1"}};
    if (self->public.engine->execute(&self->public, &(ingot_statements){probe, 1, 0}) ==
        INGOT_LOST) {
        link_disconnect(self);
    }
    self->last_used = clock_monotonic();
    scope->error = before;
}

void connection_shield(ingot_connection *connection, bool shielded)
{
    engine_link *self = link_of(connection);
    pthread_mutex_lock(&self->lock);
    self->shields += shielded ? 1 : -1;
    pthread_mutex_unlock(&self->lock);
}

void connection_watch(ingot_connection *connection, statement_watcher watcher, void *argument)
{
    link_of(connection)->watcher = watcher;
    link_of(connection)->watcher_argument = argument;
}

static const ingot_error *show_watcher(const engine_link *self, const char *sql, uint32_t flags,
                                       bool *withheld)
{
    return self->watcher != NULL ? self->watcher(self->watcher_argument, sql, flags, withheld)
                                 : NULL;
}

void connection_drop(ingot_connection *connection)
{
    link_disconnect(link_of(connection));
}

bool connection_is_lost(const ingot_connection *connection)
{
    return !link_of(connection)->connected;
}

static ingot_status check_cancel(engine_link *self)
{
    if (*self->cancelled && self->shields == 0) {
        ingot_fail(self->public.scope, "cancelled", "the run was cancelled");
        return INGOT_CANCELLED;
    }
    return INGOT_OK;
}

static ingot_status check_usable(engine_link *self)
{
    if (!self->connected) {
        ingot_fail(self->public.scope, "connection_lost", "the connection was lost");
        return INGOT_LOST;
    }
    return check_cancel(self);
}

static void log_message(ingot_connection *connection, int32_t level, const char *message)
{
    const borrower *user = link_of(connection)->borrower;
    if (user->log != NULL) {
        user->log(user->argument, level, message);
    }
}

/* Whether a user's SQL may leave settings or a transaction behind for the next model. */
static bool changes_session(ingot_scope *scope, const char *sql)
{
    static const char verbs[] =
        "set reset begin start use pragma do call prepare declare load discard";
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
        if ((ingot_starts_statement(&at) && ingot_at(&at, verbs)) ||
            ingot_at(&at, "set_config temp temporary")) {
            return true;
        }
    }
    return false;
}

static ingot_rows *queue_statement(ingot_connection *connection, const char *sql,
                                   const ingot_names *parameters, uint32_t flags, bool wants_rows)
{
    engine_link *self = link_of(connection);
    bool withheld = false;
    const ingot_error *refusal = show_watcher(self, sql, flags, &withheld);
    if (withheld) {
        return wants_rows ? INGOT_MAKE(connection->scope, ingot_rows, .affected = -1) : NULL;
    }
    if (self->queue_scope == NULL) {
        self->queue_scope = ingot_open_scope(self->scope);
    }
    ingot_scope *scope = self->queue_scope;
    ingot_statement *statement =
        INGOT_MAKE(scope, ingot_statement, .sql = ingot_copy(scope, sql), .flags = flags);
    for (size_t i = 0; parameters != NULL && i < parameters->count; i++) {
        INGOT_PUSH(scope, statement->parameters, ingot_copy(scope, parameters->items[i]));
    }
    if (wants_rows) {
        statement->rows = INGOT_MAKE(connection->scope, ingot_rows, .affected = -1);
    }
    INGOT_PUSH(scope, self->queue, statement);
    self->refusal = refusal != NULL ? error_copy(scope, refusal) : self->refusal;
    self->tainted |= (flags & INGOT_SCRIPT) != 0 && changes_session(connection->scope, sql);
    return statement->rows;
}

/* Shows a statement to the log and to the interceptor. */
static fault observe(engine_link *self, const char *sql)
{
    const borrower *user = self->borrower;
    if (user->logs_statements) {
        log_message(&self->public, INGOT_LOG_DEBUG, sql);
    }
    return user->interceptor.intercept == NULL
               ? FAULT_NONE
               : user->interceptor.intercept(user->interceptor.argument, sql);
}

static void count_round_trip(engine_link *self)
{
    self->sends++;
    if (self->borrower->round_trips != NULL) {
        ++*self->borrower->round_trips;
    }
}

static ingot_status send_statements(engine_link *self, const ingot_statements *statements)
{
    ingot_scope *scope = self->public.scope;
    if (statements->count == 0) {
        return INGOT_OK;
    }
    count_round_trip(self);
    const ingot_status status = self->public.engine->execute(&self->public, statements);
    self->last_used = clock_monotonic();
    if (status != INGOT_OK) {
        loss_explain(scope);
        /* The error is copied because it may point to the statement's text, which is freed with the
         * queue. */
        ingot_copy_error(scope, scope->error);
    }
    return status;
}

static ingot_status inject(engine_link *self, fault injected)
{
    if (injected == FAULT_NONE) {
        return INGOT_OK;
    }
    if (injected == FAULT_LOST) {
        lose(self);
        return check_usable(self);
    }
    if (injected == FAULT_CANCEL) {
        *self->cancelled = true;
        INGOT_TRY(check_cancel(self));
    }
    /* This statement really fails, so the engine treats an open transaction as it would after any
     * error. */
    const ingot_statement *failing[] = {
        &(ingot_statement){sizeof(ingot_statement), "SELECT CAST('injected fault' AS INTEGER)"}};
    return send_statements(self, &(ingot_statements){failing, 1, 0});
}

static ingot_status flush(ingot_connection *connection)
{
    engine_link *self = link_of(connection);
    if (self->queue.count == 0) {
        return INGOT_OK;
    }
    ingot_status status = check_usable(self);
    if (status == INGOT_OK && self->refusal != NULL) {
        ingot_copy_error(connection->scope, self->refusal);
        status = INGOT_FAILED;
    }
    ingot_statements batch = {(const ingot_statement **)self->queue.items, 0, 0};
    fault injected = FAULT_NONE;
    while (status == INGOT_OK && injected == FAULT_NONE && batch.count < self->queue.count) {
        injected = observe(self, batch.items[batch.count]->sql);
        batch.count += injected == FAULT_NONE || injected == FAULT_LOST;
    }
    if (status == INGOT_OK) {
        status = send_statements(self, &batch);
    }
    if (status == INGOT_OK) {
        status = inject(self, injected);
    }
    if (status == INGOT_LOST) {
        lose(self);
    }
    self->sends++;
    clear_queue(self);
    return status;
}

static ingot_status announce(ingot_connection *connection, const char *sql)
{
    engine_link *self = link_of(connection);
    INGOT_TRY(flush(connection));
    INGOT_TRY(check_usable(self));
    const ingot_error *refusal = show_watcher(self, sql, 0, NULL);
    if (refusal != NULL) {
        ingot_copy_error(connection->scope, refusal);
        return INGOT_FAILED;
    }
    INGOT_TRY(inject(self, observe(self, sql)));
    count_round_trip(self);
    return INGOT_OK;
}

ingot_status connection_run_script(ingot_connection *connection, const char *sql,
                                   const ingot_rows **rows)
{
    INGOT_TRY(flush(connection));
    const ingot_rows *result = queue_statement(connection, sql, NULL, INGOT_SCRIPT, rows != NULL);
    if (rows != NULL) {
        *rows = result;
    }
    return flush(connection);
}

static void queue_savepoint(engine_link *self, const char *verb, transaction_level level)
{
    ingot_queue(&self->public, ingot_sql(self->public.scope, "%s ingot_%D", verb, level.savepoint));
}

static transaction_level leave_level(engine_link *self)
{
    self->public.depth--;
    return self->levels.items[--self->levels.count];
}

/* Rolls back a transaction level that the caller has already taken off the stack. */
static ingot_status undo(engine_link *self, transaction_level level)
{
    const bool unsent = level.sends == self->sends;
    self->queue.count = unsent && level.queue_length <= self->queue.count ? level.queue_length : 0;
    self->refusal = self->queue.count > 0 ? self->refusal : NULL;
    if (self->public.depth == 0) {
        self->doomed = false;
        return self->public.engine->rollback(&self->public);
    }
    if (level.savepoint == 0) {
        return INGOT_FAILED;
    }
    if (unsent) {
        return INGOT_OK;
    }
    queue_savepoint(self, "ROLLBACK TO SAVEPOINT", level);
    queue_savepoint(self, "RELEASE SAVEPOINT", level);
    return flush(&self->public);
}

static void abandon(engine_link *self, transaction_level level)
{
    ingot_scope *scope = self->public.scope;
    ingot_error *cause = scope->error;
    if (!self->connected) {
        self->doomed = false;
        clear_queue(self);
        return;
    }
    connection_shield(&self->public, true);
    const bool undone = undo(self, level) == INGOT_OK;
    connection_shield(&self->public, false);
    if (!undone && self->public.depth > 0) {
        self->doomed = true;
    } else if (!undone) {
        lose(self);
    }
    scope->error = cause;
}

static void rollback(ingot_connection *connection)
{
    engine_link *self = link_of(connection);
    if (connection->depth > 0) {
        abandon(self, leave_level(self));
    }
}

static ingot_status begin(ingot_connection *connection, uint32_t flags)
{
    engine_link *self = link_of(connection);
    INGOT_TRY(check_usable(self));
    transaction_level level = {.queue_length = self->queue.count, .sends = self->sends};
    ingot_status status = INGOT_OK;
    if (connection->depth == 0) {
        status = connection->engine->begin(connection, flags);
    } else if ((connection->engine->capabilities & INGOT_CAN_SAVEPOINT) != 0) {
        level.savepoint = ++self->savepoints;
        queue_savepoint(self, "SAVEPOINT", level);
    }
    if (status != INGOT_OK) {
        abandon(self, level);
        return status;
    }
    INGOT_PUSH(self->scope, self->levels, level);
    connection->depth++;
    return INGOT_OK;
}

static ingot_status finish_level(engine_link *self)
{
    const transaction_level level = self->levels.items[self->levels.count - 1];
    INGOT_TRY(check_usable(self));
    if (self->doomed) {
        ingot_fail(self->public.scope, "transaction_failed",
                   "the transaction cannot commit, because a part of it failed");
        return ingot_hint(self->public.scope, "let the inner error end the outer transaction too");
    }
    if (self->public.depth == 1) {
        INGOT_TRY(self->public.engine->commit(&self->public));
    } else if (level.savepoint != 0) {
        queue_savepoint(self, "RELEASE SAVEPOINT", level);
    }
    return flush(&self->public);
}

static ingot_status commit(ingot_connection *connection)
{
    engine_link *self = link_of(connection);
    if (connection->depth == 0) {
        return ingot_fail(connection->scope, "no_transaction", "no transaction is open");
    }
    const ingot_status status = finish_level(self);
    const transaction_level level = leave_level(self);
    if (status != INGOT_OK) {
        abandon(self, level);
    }
    return status;
}

static ingot_status pause_for(ingot_connection *connection, int64_t milliseconds)
{
    for (; milliseconds > 0; milliseconds -= PAUSE_SLICE_MS) {
        INGOT_TRY(check_cancel(link_of(connection)));
        const int64_t slice = milliseconds < PAUSE_SLICE_MS ? milliseconds : PAUSE_SLICE_MS;
        nanosleep(&(struct timespec){.tv_nsec = slice * 1000000}, NULL);
    }
    return check_cancel(link_of(connection));
}

const ingot_connection_services link_services = {
    .size = sizeof link_services,
    .queue = queue_statement,
    .flush = flush,
    .announce = announce,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .pause = pause_for,
    .log = log_message,
};
