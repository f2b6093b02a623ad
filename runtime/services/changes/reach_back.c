/*
 * For each such model, `seen` holds the serial of the last write that had come through by `all`
 * paths, and by `some`. A table on the way lags behind until it is built again. It also holds
 * whether the last run `warned` that it could not tell.
 */
#include "services/changes/reach_back.h"

#include "connection/own_dialect.h"
#include "execute/versions/ancestry.h"
#include "execute/versions/lineage.h"
#include "services/calendar.h"
#include "services/changes/cause.h"
#include "services/changes/descent.h"
#include "services/changes/moves.h"
#include "services/changes/write_log.h"
#include "services/cursor/axis.h"

typedef struct reaching {
    job *job;
    const cursor_binding *binding;
    const ingot_value *seen;
    ingot_value *next_seen;
    ingot_buffer candidates; /* SELECTs of `reach`, `parent`, `moved_from` and `moved_until` */
} reaching;

static int64_t seen_serial(const reaching *self, const node *ancestor)
{
    return ingot_get_integer(ingot_get(self->seen, ancestor->name), "all", 0);
}

static ingot_status writes_of(const reaching *self, const node *ancestor,
                              const ingot_value **writes)
{
    const ingot_value *lineage = NULL;
    INGOT_TRY(ancestry_get(self->job, ancestor, &lineage));
    *writes = ingot_get(lineage, "writes");
    return INGOT_OK;
}

/* A model that has only now come to be upstream belongs to a change of version. */
static bool has_news(const reaching *self, const ingot_value *now)
{
    const ingot_value *then = ingot_get(self->seen, now->key);
    return (then != NULL || self->seen == NULL) &&
           (ingot_get_integer(then, "all", 0) != ingot_get_integer(now, "all", 0) ||
            ingot_get_integer(then, "some", 0) != ingot_get_integer(now, "some", 0));
}

static ingot_status list_writers(const reaching *self, node_list *writers)
{
    ingot_scope *scope = self->job->ctx.scope;
    for (size_t i = 0; i < self->next_seen->items.count; i++) {
        ingot_value *now = self->next_seen->items.items[i];
        const node *ancestor = lineage_node(scope, self->job->run->compiled, now->key);
        const ingot_value *writes = NULL;
        if (ancestor == NULL || !has_news(self, now)) {
            ingot_put(scope, now, "warned", ingot_get(ingot_get(self->seen, now->key), "warned"));
            continue;
        }
        INGOT_TRY(writes_of(self, ancestor, &writes));
        if (write_log_since(writes, seen_serial(self, ancestor)) != NULL ||
            moves_since(scope, writes, seen_serial(self, ancestor)) != NULL) {
            INGOT_PUSH(scope, *writers, ancestor);
        }
    }
    return INGOT_OK;
}

/* The least value of the proved column among the rows that were changed. */
static ingot_status least_changed(const reaching *self, const descent *path, const char **least)
{
    ingot_ctx *ctx = &self->job->ctx;
    const ingot_column *column = path->proved->column;
    const ingot_value *writes = NULL;
    INGOT_TRY(writes_of(self, path->ancestor, &writes));
    *least = write_log_since(writes, seen_serial(self, path->ancestor));
    if (*least == NULL || ingot_is(writes, "column", column->name)) {
        return INGOT_OK;
    }
    ingot_connection *connection = NULL;
    const char *from = NULL;
    const ingot_rows *rows = NULL;
    INGOT_TRY(descent_read_at_home(self->job, path->ancestor, &connection, &from));
    const ingot_dialect *own = connection_use_dialect(connection);
    const char *sql = ingot_sql(
        ctx->scope, "SELECT MIN(%I) FROM %s AS written WHERE %I >= %L AND NOT (%s)", column->name,
        from, ingot_get_text(writes, "column", ""), *least, ingot_is_stray(ctx, column));
    ingot_use_dialect(ctx->scope, own);
    INGOT_TRY(ingot_query(connection, sql, &rows));
    *least = ingot_cell(rows, 0, 0);
    return INGOT_OK;
}

/* SQL for the cursor that a value of the proved column leads to. */
static const char *cursor_at(const reaching *self, const descent *path, const char *value)
{
    ingot_scope *scope = self->job->ctx.scope;
    const cursor_track track = {.column = path->proved->column, .proved = path->proved};
    /* Another engine may have other names for its types. */
    const char *type = path->ancestor->endpoint == self->job->node->endpoint ? track.column->type
                       : calendar_holds(track.column) ? calendar_type(scope, track.column)
                                                      : "DECIMAL(38, 9)";
    return cursor_of_track(scope, self->binding, &track,
                           ingot_sql(scope, "CAST(%L AS %s)", value, type));
}

/* A row that keeps its key when it moves replaces its old self, wherever that is. */
static bool keeps_moved_rows(const reaching *self, const descent_list *paths)
{
    const ingot_names *keys = &self->job->ctx.unique_key;
    const ingot_cursor *cursor = self->binding->cursor;
    return (cursor->strategy == INGOT_WRITE_DELETE_INSERT ||
            cursor->strategy == INGOT_WRITE_MERGE) &&
           (keys->count == 0 || paths->combines || ingot_contains(keys, cursor->column));
}

static ingot_status add_candidate(reaching *self, const descent *path, bool follows_moves)
{
    ingot_scope *scope = self->job->ctx.scope;
    const ingot_value *writes = NULL;
    const char *least = NULL;
    INGOT_TRY(least_changed(self, path, &least));
    INGOT_TRY(writes_of(self, path->ancestor, &writes));
    const ingot_value *left = ingot_get(
        moves_since(scope, writes, seen_serial(self, path->ancestor)), path->proved->column->name);
    const char *low = ingot_get_text(left, "low", NULL);
    ingot_separate(&self->candidates, "\n    UNION ALL ");
    ingot_append_sql(
        &self->candidates,
        "SELECT %{least}(%s, %s) AS reach, %L AS parent, %s AS moved_from, %s AS moved_until",
        cursor_at(self, path, least), cursor_at(self, path, follows_moves ? low : NULL),
        path->ancestor->name, cursor_at(self, path, low),
        cursor_past_value(scope, self->binding,
                          cursor_at(self, path, ingot_get_text(left, "high", NULL))));
    return INGOT_OK;
}

/* A parent may change earlier rows on every run. That is said once, and again after a pause. */
static ingot_status say_if_untold(const reaching *self, const node *ancestor,
                                  const descent_list *paths)
{
    ingot_ctx *ctx = &self->job->ctx;
    const int64_t serial = seen_serial(self, ancestor);
    const ingot_value *writes = NULL;
    size_t proved = 0;
    size_t all = 0;
    for (size_t i = 0; i < paths->places.count; i++) {
        const descent *path = &paths->places.items[i];
        all += path->ancestor == ancestor;
        proved += path->ancestor == ancestor && path->proved != NULL;
    }
    INGOT_TRY(writes_of(self, ancestor, &writes));
    if ((all > 0 && proved == all) || ingot_get_integer(writes, "late", 0) <= serial) {
        return INGOT_OK;
    }
    if (!ingot_get_boolean(ingot_get(self->seen, ancestor->name), "warned", false) ||
        ingot_get_integer(writes, "backfill", 0) > serial) {
        ingot_log(
            ctx, INGOT_LOG_WARNING,
            "model \"%s\" changed its rows from %s on, and Ingot cannot tell which rows of this "
            "model come from them: those before the window stay as they are, until a backfill "
            "or --full-refresh",
            ancestor->name, write_log_since(writes, serial));
    }
    ingot_put(ctx->scope, (ingot_value *)ingot_get(self->next_seen, ancestor->name), "warned",
              ingot_new_boolean(ctx->scope, true));
    return INGOT_OK;
}

static ingot_status choose_earliest(const reaching *self, ingot_reach *reach)
{
    ingot_ctx *ctx = &self->job->ctx;
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = self->binding;
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(scope,
                  "WITH candidates AS (%s),\n"
                  "bounds AS (SELECT %s AS low, %s AS high)\n"
                  "SELECT reach, parent, %{least}(%{greatest}(moved.first_value, low), high),\n"
                  "    CASE WHEN past_last IS NOT NULL THEN %{least}(%{greatest}(past_last, low), "
                  "high) END\n"
                  "FROM candidates, bounds, (\n"
                  "    SELECT MIN(moved_from) AS first_value, MAX(moved_until) AS past_last\n"
                  "    FROM candidates) AS moved\n"
                  "WHERE reach IS NOT NULL AND %{greatest}(reach, low) < high\n"
                  "ORDER BY reach LIMIT 1",
                  self->candidates.text, cursor_value(scope, binding, binding->cursor->floor),
                  cursor_value(scope, binding, binding->ordinary_start)),
        &rows));
    if (rows->count > 0) {
        reach->value = ingot_cell(rows, 0, 0);
        reach->parent = ingot_cell(rows, 0, 1);
        reach->moved_until = ingot_cell(rows, 0, 3);
        reach->moved_from = reach->moved_until != NULL ? ingot_cell(rows, 0, 2) : NULL;
    }
    return INGOT_OK;
}

ingot_status reach_back_find(ingot_ctx *ctx, const ingot_window *window, const ingot_value *seen,
                             const ingot_reach **reach)
{
    ingot_scope *scope = ctx->scope;
    reaching self = {job_of(ctx), window->binding, seen,
                     ingot_copy_value(scope, cause_find(ctx)->seen), ingot_new_buffer(scope)};
    ingot_reach *found = INGOT_MAKE(scope, ingot_reach, .seen = self.next_seen);
    node_list writers = {0};
    descent_list paths = {0};
    *reach = found;
    INGOT_TRY(list_writers(&self, &writers));
    if (writers.count == 0 || window->binding->ordinary_start == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(descent_find(self.job, self.binding, &writers, &paths));
    found->keeps = paths.reads_others;
    for (size_t i = 0; i < paths.places.count; i++) {
        if (paths.places.items[i].proved != NULL) {
            INGOT_TRY(
                add_candidate(&self, &paths.places.items[i], keeps_moved_rows(&self, &paths)));
        }
    }
    for (size_t i = 0; i < writers.count; i++) {
        INGOT_TRY(say_if_untold(&self, writers.items[i], &paths));
    }
    return self.candidates.length == 0 ? INGOT_OK : choose_earliest(&self, found);
}
