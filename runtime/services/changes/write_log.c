#include "services/changes/write_log.h"

#include <stdlib.h>

#include "checks/columns.h"
#include "execute/job.h"
#include "services/changes/moves.h"
#include "services/write/differences.h"

enum { MOST_ENTRIES = 32 };
enum { LEAST_CHANGED, IS_LATE, ENTRIES_BEFORE };

typedef struct pending_write {
    const ingot_window *window;
    const ingot_rows *changed;
    const ingot_rows *moves; /* may be NULL */
} pending_write;

static ingot_values entries_of(const ingot_value *writes, const char *list)
{
    const ingot_value *log = ingot_get(writes, list);
    return log != NULL ? log->items : (ingot_values){0};
}

static int64_t serial_of(const ingot_value *entry)
{
    return ingot_get_integer(entry, "serial", 0);
}

const char *write_log_since(const ingot_value *writes, int64_t serial)
{
    const ingot_values entries = entries_of(writes, "log");
    for (size_t i = 0; i < entries.count; i++) {
        if (serial_of(entries.items[i]) > serial) {
            return ingot_get_text(entries.items[i], "from", NULL);
        }
    }
    return NULL;
}

static const char *outputs_of(ingot_scope *scope, const ingot_columns *compared,
                              const ingot_columns *own, const ingot_column *cursor)
{
    return ingot_sql(scope, "%I AS _ingot_cursor%s", ingot_find_column(own, cursor->name)->name,
                     differences_outputs(scope, compared, own));
}

static const char *count_entries_before(ingot_ctx *ctx, const ingot_column *cursor)
{
    const ingot_value *writes = ingot_get(job_of(ctx)->ledger->record, "writes");
    const ingot_values entries =
        entries_of(ingot_is(writes, "column", cursor->name) ? writes : NULL, "log");
    ingot_buffer sum = ingot_new_buffer(ctx->scope);
    ingot_append(&sum, "0");
    for (size_t i = 0; i < entries.count; i++) {
        ingot_append_sql(
            &sum, " + CASE WHEN %s < least_changed THEN 1 ELSE 0 END",
            ingot_literal(ctx->scope, cursor, ingot_get_text(entries.items[i], "from", NULL)));
    }
    return sum.text;
}

/* Rows past the table's end are new, so only the others are compared. A window is often read again
 * for nothing, and must not then send the models downstream back with it. */
static const ingot_rows *queue_changed(ingot_ctx *ctx, const ingot_window *window,
                                       const ingot_write *write, const ingot_column *cursor)
{
    ingot_scope *scope = ctx->scope;
    const ingot_columns written =
        columns_except(scope, &write->target->columns, &write->exclude_columns);
    const ingot_columns compared = differences_common(scope, &written, &write->source->columns);
    const ingot_names terms = differences_terms(ctx, &compared, "stacked");
    const char *sql = ingot_sql(
        scope,
        "WITH _ingot_held AS (SELECT %s FROM %s AS target WHERE (%s) AND NOT (%s)),\n"
        "_ingot_end AS (SELECT MAX(_ingot_cursor) AS last_held FROM _ingot_held)\n"
        "SELECT least_changed, least_changed < last_held, %s\n"
        "FROM _ingot_end, (\n"
        "    SELECT MIN(_ingot_cursor) AS least_changed\n"
        "    FROM (\n"
        "        SELECT _ingot_cursor\n"
        "        FROM (\n"
        "            SELECT *, -1 AS _ingot_surplus FROM _ingot_held\n"
        "            UNION ALL\n"
        "            SELECT *, 1 FROM (SELECT %s FROM %s AS source WHERE NOT (%s)) AS fresh\n"
        "            WHERE _ingot_cursor <= (SELECT last_held FROM _ingot_end)\n"
        "        ) AS stacked\n"
        "        GROUP BY _ingot_cursor, %s HAVING SUM(_ingot_surplus) %s 0\n"
        "        UNION ALL\n"
        "        SELECT MIN(%I) FROM %s AS source\n"
        "        WHERE NOT (%s) AND COALESCE(%I > (SELECT last_held FROM _ingot_end), TRUE)\n"
        "    ) AS changed\n"
        ") AS earliest",
        outputs_of(scope, &compared, &write->target->columns, cursor), write->target->sql,
        window->extent, ingot_is_stray(ctx, cursor), count_entries_before(ctx, cursor),
        outputs_of(scope, &compared, &write->source->columns, cursor), write->source->sql,
        ingot_is_stray(ctx, cursor), ingot_join(scope, &terms, ", "),
        write->strategy == INGOT_WRITE_DELETE_INSERT ? "<>" : ">", cursor->name, write->source->sql,
        ingot_is_stray(ctx, cursor), cursor->name);
    return ingot_queue_query(ctx->adapter, sql, NULL, 0);
}

typedef void entry_joiner(ingot_scope *scope, const ingot_value *earlier, ingot_value *later);

static void join_starts(ingot_scope *scope, const ingot_value *earlier, ingot_value *later)
{
    ingot_put(scope, later, "from", ingot_get(earlier, "from"));
}

/* Joins the two neighbours that span the fewest writes for their age, so that recent ones stay
 * exact. A reader that lags behind them goes back a little further than it must. */
static void thin_out(ingot_scope *scope, ingot_values *entries, entry_joiner *join)
{
    const int64_t latest = serial_of(entries->items[entries->count - 1]);
    size_t best = 0;
    double least_cost = 0;
    for (size_t i = 0; i + 1 < entries->count; i++) {
        const int64_t last = serial_of(entries->items[i + 1]);
        const int64_t before = i == 0 ? 0 : serial_of(entries->items[i - 1]);
        const double cost = (double)(last - before) / (double)(latest - last + 1);
        if (i == 0 || cost < least_cost) {
            best = i;
            least_cost = cost;
        }
    }
    join(scope, entries->items[best], entries->items[best + 1]);
    entries->count--;
    memmove((void *)(entries->items + best), (void *)(entries->items + best + 1),
            (entries->count - best) * sizeof *entries->items);
}

/* Adds an entry for the latest write to the `kept` ones of a list. */
static void add_to_list(ingot_scope *scope, ingot_value *writes, const char *key, ingot_values kept,
                        ingot_value *entry, entry_joiner *join)
{
    ingot_value *list = ingot_new_value(scope, INGOT_SEQUENCE);
    list->items = kept;
    ingot_put(scope, entry, "serial", ingot_get(writes, "serial"));
    INGOT_PUSH(scope, list->items, entry);
    if (list->items.count > MOST_ENTRIES) {
        thin_out(scope, &list->items, join);
    }
    ingot_put(scope, writes, key, list);
}

/* The commit that publishes the rows calls this, when the question has long been answered. */
static void add_entry(void *argument, ingot_scope *scope, ingot_value *record)
{
    const pending_write *pending = argument;
    const char *from = ingot_cell(pending->changed, 0, LEAST_CHANGED);
    ingot_value *moved = moves_entry(scope, pending->moves);
    if (from == NULL && moved == NULL) {
        return;
    }
    ingot_value *writes = (ingot_value *)ingot_get(record, "writes");
    writes = writes != NULL ? writes : ingot_new_value(scope, INGOT_MAPPING);
    const ingot_value *serial = ingot_new_integer(scope, serial_of(writes) + 1);
    ingot_put(scope, writes, "serial", serial);
    if (from != NULL) {
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_values kept = entries_of(writes, "log");
        kept.count = strtoull(ingot_cell(pending->changed, 0, ENTRIES_BEFORE), NULL, 10);
        ingot_put_text(scope, entry, "from", from);
        add_to_list(scope, writes, "log", kept, entry, join_starts);
        ingot_put_text(scope, writes, "column", pending->window->column);
    }
    if (moved != NULL) {
        add_to_list(scope, writes, "moves", entries_of(writes, "moves"), moved, moves_join);
    }
    if (pending->window->requested) {
        ingot_put(scope, writes, "backfill", serial);
    }
    if (pending->window->requested || ingot_equal(ingot_cell(pending->changed, 0, IS_LATE), "t")) {
        ingot_put(scope, writes, "late", serial);
    }
    ingot_put(scope, record, "writes", writes);
}

ingot_status write_log_publish(ingot_ctx *ctx, const ingot_window *window, const ingot_write *write,
                               const ingot_value *state)
{
    job *self = job_of(ctx);
    const ingot_column *cursor =
        window == NULL ? NULL : ingot_find_column(&write->target->columns, window->column);
    if (cursor == NULL || !self->node->logic.is_followed) {
        return ingot_publish_write(ctx, write, state);
    }
    pending_write pending = {window, queue_changed(ctx, window, write, cursor)};
    pending.moves = moves_queue(ctx, write, cursor);
    self->amendment = (record_amendment){add_entry, &pending};
    const ingot_status status = ingot_publish_write(ctx, write, state);
    self->amendment = (record_amendment){0};
    return status;
}
