/* Checks the input, stages the changes, and then closes and opens versions in one transaction. */
#include "services/history/history.h"

#include <stdlib.h>

#include "base/text.h"
#include "execute/query/evolution.h"
#include "services/history/changes.h"
#include "services/write/plan.h"

#define STATE_KEY "history"

static ingot_status require_time(ingot_ctx *ctx, const bound_history *history,
                                 const ingot_column *column, const char *role)
{
    ingot_scope *scope = ctx->scope;
    if (column == NULL) {
        return INGOT_OK;
    }
    const ingot_rows *untimed = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope, "SELECT %s FROM %s AS source WHERE %I IS NULL LIMIT 1",
                                    columns_list(scope, &history->keys.columns, "source"),
                                    history->source->sql, column->name),
                          &untimed));
    if (untimed->count == 0) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, ingot_place_of(ctx->options, role), "null_timestamp",
                  "%s column \"%s\" is NULL for key (%s)", role, column->name,
                  keys_display(scope, &history->keys.columns, untimed));
    return ingot_hint(scope, "give every row a time, with COALESCE for instance");
}

static ingot_status check_input(ingot_ctx *ctx, bound_history *history)
{
    INGOT_TRY(require_time(ctx, history, history->updated_at, "updated_at"));
    INGOT_TRY(require_time(ctx, history, history->observed_at, "observed_at"));
    const ingot_column *first = history->first_valid_from;
    if (first != history->updated_at && first != history->observed_at) {
        INGOT_TRY(require_time(ctx, history, first, "initial_valid_from"));
    }
    return keys_require_unique(ctx, history->source, &history->keys,
                               history_order(ctx->scope, history));
}

/* Fails if a key's stored versions overlap or have invalid bounds. That can happen if the history
 * was kept under another key or other bounds, or by another tool. */
static ingot_status check_stored(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    const char *from = history->valid_from->name;
    const char *to = history->valid_to->name;
    const char *sql = ingot_sql(
        scope,
        "SELECT %s\n"
        "FROM (\n"
        "    SELECT %s, %I, %I,\n"
        "        LEAD(%I) OVER (PARTITION BY %s ORDER BY %I, %I NULLS LAST) AS _ingot_next\n"
        "    FROM %s AS target\n"
        ") AS versions\n"
        "WHERE %I IS NULL OR %I < %I OR _ingot_next < %I\n"
        "    OR (%I IS NULL AND _ingot_next IS NOT NULL)\n"
        "LIMIT 1",
        columns_list(scope, &history->keys.columns, "versions"),
        columns_list(scope, &history->keys.columns, "target"), from, to, from,
        keys_list(scope, &history->keys.columns, "target"), from, to, history->target->sql, from,
        to, from, to, to);
    const ingot_rows *unsound = NULL;
    INGOT_TRY(ingot_query(ctx->adapter, sql, &unsound));
    if (unsound->count == 0) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, ingot_place_of(ctx->options, "unique_key"), "history_mismatch",
                  "the stored versions of key (%s) overlap, so \"%s\" cannot go on under this key",
                  keys_display(scope, &history->keys.columns, unsound),
                  ingot_display(scope, history->request->target));
    return ingot_hint(scope, "restore the earlier key; or migrate the table, so that each key's "
                             "versions follow one another; or start a new history");
}

static const char *layout_of(ingot_scope *scope, const bound_history *history)
{
    const ingot_names keys = ingot_column_names(scope, &history->keys.columns);
    return ingot_sql(scope, "(%N) from %I to %I", &keys, history->valid_from->name,
                     history->valid_to->name);
}

/* Sets `last_picture`, and notes in `state` what it is after this run. A picture that changed
 * nothing leaves no row behind, which is why the table alone cannot tell. */
static ingot_status track_pictures(ingot_ctx *ctx, bound_history *history,
                                   const ingot_value *stored, ingot_value *state)
{
    ingot_scope *scope = ctx->scope;
    const ingot_column *observed = history->observed_at;
    const char *last = ingot_sql(scope, "CAST(NULL AS %s)", observed->type);
    if (history->target != NULL && ingot_is(stored, "observed_at", observed->name)) {
        last = ingot_sql(scope, "CAST(%L AS %s)", ingot_get_text(stored, "last_picture", NULL),
                         observed->type);
    } else if (history->target != NULL) {
        last = ingot_sql(
            scope, "(SELECT CAST(%{greatest}(MAX(%I), MAX(%I)) AS %s) FROM %s AS target)",
            observed->name, history->valid_to->name, observed->type, history->target->sql);
    }
    const ingot_rows *pictures = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT loaded, %{greatest}(loaded, given), given < loaded\n"
                                    "FROM (SELECT %s AS loaded, MAX(%I) AS given FROM %s AS source)"
                                    " AS pictures",
                                    last, observed->name, history->source->sql),
                          &pictures));
    const char *loaded = ingot_cell(pictures, 0, 0);
    if (loaded != NULL) {
        history->last_picture = ingot_sql(scope, "CAST(%L AS %s)", loaded, observed->type);
    }
    if (ingot_equal(ingot_cell(pictures, 0, 2), "t")) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "the input is ignored: all of it is older than %s = %s, which is already loaded",
                  observed->name, loaded);
    }
    ingot_put_text(scope, state, "observed_at", observed->name);
    ingot_put_text(scope, state, "last_picture", ingot_cell(pictures, 0, 1));
    return INGOT_OK;
}

/* The rows to insert, in the table's own columns. */
static const char *opened_versions(ingot_scope *scope, const bound_history *history,
                                   const ingot_columns *own, const char *changes)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < history->columns.count; i++) {
        const ingot_column *column = history->columns.items[i];
        /* A union forgets lengths and scales, which a new table is to have. */
        const bool restore = history->target == NULL;
        ingot_append_sql(&list, restore ? "CAST(%I AS %s) AS %I, " : "%I, ", column->name,
                         column->type, column->name);
    }
    ingot_append_sql(&list, "_ingot_from AS %I, _ingot_to AS %I", own->items[0]->name,
                     own->items[1]->name);
    if (history->request->is_current != NULL) {
        ingot_append_sql(&list, ", _ingot_to IS NULL AS %I", own->items[2]->name);
    }
    return ingot_sql(scope, "SELECT %s\nFROM %s AS changes\nWHERE _ingot_from IS NOT NULL",
                     list.text, changes);
}

static void plan_closing(ingot_ctx *ctx, const bound_history *history, const ingot_columns *own,
                         const ingot_relation *changes, write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const char *valid_to = history->valid_to->name;
    ingot_names updated = {0};
    ingot_buffer list = ingot_new_buffer(scope);
    INGOT_PUSH(scope, updated, valid_to);
    ingot_append_sql(&list, "%s, _ingot_closes AS %I",
                     columns_list(scope, &history->keys.columns, "changes"), valid_to);
    if (history->request->is_current != NULL) {
        INGOT_PUSH(scope, updated, own->items[2]->name);
        ingot_append_sql(&list, ", FALSE AS %I", own->items[2]->name);
    }
    const char *closing =
        ingot_sql(scope, "SELECT %s FROM %s AS changes WHERE _ingot_closes IS NOT NULL", list.text,
                  changes->sql);
    ingot_dml *update =
        write_plan_add(scope, plan, INGOT_UPDATE, evolution_query(scope, closing, changes->rows));
    update->update_columns = updated;
    update->keys = ingot_column_names(scope, &history->keys.columns);
    update->match = keys_match(ctx, &history->keys, "target", "source");
    update->filter = ingot_sql(scope, "target.%I IS NULL", valid_to);
}

static ingot_status stage_helper(ingot_ctx *ctx, const char *sql, const ingot_relation **staged)
{
    return ingot_stage_as(ctx, sql, INGOT_RAW | INGOT_DELTA, staged);
}

/*
 * Stages the changes and checks their keys, because a source that is read in place may have changed
 * since it was checked. If a key column has a NULL for the first time, that row was either not
 * matched or deleted, so the changes are staged again with NULLs matching.
 */
static ingot_status stage_present_changes(ingot_ctx *ctx, bound_history *history,
                                          const ingot_relation **changes)
{
    INGOT_TRY(stage_helper(ctx, history_changes(ctx, history), changes));
    if ((*changes)->rows == 0) {
        return INGOT_OK;
    }
    keyset found = {.columns = history->keys.columns};
    bool foreseen = true;
    INGOT_TRY(keys_require_unique(ctx, *changes, &found, NULL));
    for (size_t i = 0; i < found.with_nulls.count; i++) {
        if (!ingot_contains(&history->keys.with_nulls, found.with_nulls.items[i])) {
            INGOT_PUSH(ctx->scope, history->keys.with_nulls, found.with_nulls.items[i]);
            foreseen = false;
        }
    }
    return foreseen ? INGOT_OK : stage_present_changes(ctx, history, changes);
}

/* The new rows are staged first. A planner that underestimates their number would otherwise choose
 * a plan that takes quadratic time. */
static ingot_status stage_replayed_changes(ingot_ctx *ctx, bound_history *history,
                                           const ingot_relation **changes)
{
    INGOT_TRY(stage_helper(ctx, history_unseen_rows(ctx, history), &history->source));
    INGOT_TRY(stage_helper(ctx, history_changes(ctx, history), changes));
    /* A key that left the input may hold a NULL that the input no longer does. */
    return keys_find_nulls(ctx, *changes, &history->keys);
}

/* Queues a query for one key of the ignored rows, followed by the number of those rows. `rows` is a
 * SELECT of their keys. */
static const ingot_rows *queue_passed_over(ingot_ctx *ctx, const bound_history *history,
                                           const char *rows)
{
    const char *sql = ingot_sql(ctx->scope, "SELECT %s, COUNT(*) OVER () FROM %Q AS passed LIMIT 1",
                                columns_list(ctx->scope, &history->keys.columns, "passed"), rows);
    return ingot_queue_query(ctx->adapter, sql, NULL, 0);
}

static void report_passed_over(ingot_ctx *ctx, const bound_history *history,
                               const ingot_rows *found)
{
    ingot_scope *scope = ctx->scope;
    if (found == NULL || found->count == 0) {
        return;
    }
    const int64_t count = strtoll(ingot_cell(found, 0, history->keys.columns.count), NULL, 10);
    const char *why =
        history->updated_at != NULL
            ? ingot_format(scope, "out of order, or behind a stored \"%s\" in the future",
                           history->updated_at->name)
            : ingot_format(scope, "out of order by \"%s\"", history->observed_at->name);
    ingot_report(ctx, "rows_passed_over", ingot_new_integer(scope, count));
    ingot_log(ctx, INGOT_LOG_WARNING, "passed over %s of the input, such as key (%s): %s",
              text_plural(scope, count, "row"), keys_display(scope, &history->keys.columns, found),
              why);
}

/* Input that holds history may repeat what is loaded, so its rows are sought in the history as it
 * now stands. `all_unseen` says that none was left out as too early. */
static ingot_status report_unrecorded(ingot_ctx *ctx, bound_history history, bool all_unseen)
{
    /* Only pictures are ordered by both `observed_at` and `updated_at`, so only they can have a row
     * that is new by one and old by the other. */
    if (all_unseen && (history.request->input != INGOT_HISTORY_PICTURES || !history.updated_at)) {
        return INGOT_OK;
    }
    history.target = ctx->destination;
    const ingot_rows *found =
        queue_passed_over(ctx, &history, history_unrecorded_rows(ctx, &history));
    INGOT_TRY(ingot_flush(ctx->adapter));
    report_passed_over(ctx, &history, found);
    return INGOT_OK;
}

static ingot_status write_changes(ingot_ctx *ctx, const bound_history *history,
                                  const ingot_columns *own, const ingot_relation *changes,
                                  write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    plan->delta = changes;
    if (changes->rows != 0) {
        plan_closing(ctx, history, own, changes, plan);
        const ingot_columns inserted = columns_join(scope, &history->columns, own);
        const char *opened = opened_versions(scope, history, own, changes->sql);
        write_plan_add(scope, plan, INGOT_INSERT, evolution_query(scope, opened, changes->rows))
            ->columns = ingot_column_names(scope, &inserted);
    }
    return write_plan_publish(ctx, plan);
}

static ingot_status extend_by_present(ingot_ctx *ctx, bound_history *history,
                                      const ingot_columns *own, write_plan *plan)
{
    const ingot_relation *changes = NULL;
    const ingot_rows *behind = NULL;
    INGOT_TRY(stage_present_changes(ctx, history, &changes));
    if (history->updated_at != NULL && changes->rows != 0) {
        behind = queue_passed_over(
            ctx, history,
            ingot_sql(ctx->scope,
                      "SELECT * FROM %s WHERE COALESCE(_ingot_from, _ingot_closes) IS NULL",
                      changes->sql));
    }
    INGOT_TRY(write_changes(ctx, history, own, changes, plan));
    report_passed_over(ctx, history, behind);
    return INGOT_OK;
}

static ingot_status extend_by_replay(ingot_ctx *ctx, const bound_history *history,
                                     const ingot_columns *own, write_plan *plan)
{
    bound_history unseen = *history;
    const ingot_relation *changes = NULL;
    INGOT_TRY(stage_replayed_changes(ctx, &unseen, &changes));
    INGOT_TRY(write_changes(ctx, &unseen, own, changes, plan));
    return report_unrecorded(
        ctx, *history, unseen.source->rows >= 0 && unseen.source->rows == history->source->rows);
}

/* What the audits are to see of a table that holds the history. */
static const ingot_relation *audited_part(ingot_scope *scope, const bound_history *history,
                                          const ingot_relation *table)
{
    if (!history->request->audit_current) {
        return table;
    }
    return evolution_query(
        scope,
        ingot_sql(scope, "SELECT * FROM %s WHERE %I IS NULL", table->sql, history->valid_to->name),
        -1);
}

static ingot_status start(ingot_ctx *ctx, const bound_history *history, const ingot_columns *own,
                          const write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const char *changes = ingot_sql(scope, "%Q", history_changes(ctx, history));
    const ingot_relation *staged = NULL;
    INGOT_TRY(
        ingot_stage_as(ctx, opened_versions(scope, history, own, changes), INGOT_RAW, &staged));
    INGOT_TRY(ctx->run_audits(ctx, audited_part(scope, history, staged), NULL));
    write_plan_set_state(ctx, plan);
    INGOT_TRY(ingot_promote(ctx, staged));
    return report_unrecorded(ctx, *history, true);
}

/* Audits the input as if its rows were current versions, since an audit may name the history's own
 * columns. Input that holds history cannot be shown that way, so it is skipped. */
static ingot_status audit_input(ingot_ctx *ctx, const bound_history *history,
                                const ingot_columns *own)
{
    if (history->request->input != INGOT_HISTORY_CURRENT) {
        return INGOT_OK;
    }
    const char *changes = ingot_sql(ctx->scope, "%Q", history_first_versions(ctx->scope, history));
    return ingot_audit_delta(
        ctx, evolution_query(ctx->scope, opened_versions(ctx->scope, history, own, changes), -1));
}

ingot_status history_publish(ingot_ctx *ctx, const ingot_history *request, const ingot_value *state)
{
    ingot_scope *scope = ctx->scope;
    bound_history history;
    ingot_columns own = {0};
    write_plan plan = {0};
    const ingot_value *stored = ingot_get(ingot_state(ctx), STATE_KEY);
    const ingot_names checked_before = ingot_get_names(scope, stored, "checked");
    INGOT_TRY(history_bind(ctx, request, &checked_before, &history, &own, &plan.alteration));
    INGOT_TRY(check_input(ctx, &history));

    ingot_value *kept = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, kept, "layout", layout_of(scope, &history));
    if (history.updated_at == NULL) {
        const ingot_names checked = ingot_column_names(scope, &history.checked);
        ingot_put(scope, kept, "checked", ingot_new_names(scope, &checked));
    }
    if (request->input == INGOT_HISTORY_PICTURES) {
        INGOT_TRY(track_pictures(ctx, &history, stored, kept));
    }
    ingot_value *entries =
        state != NULL ? ingot_copy_value(scope, state) : ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, entries, STATE_KEY, kept);
    plan.state = entries;
    if (history.target == NULL) {
        return start(ctx, &history, &own, &plan);
    }

    if (!ingot_is(stored, "layout", layout_of(scope, &history))) {
        INGOT_TRY(check_stored(ctx, &history));
    }
    INGOT_TRY(audit_input(ctx, &history, &own));
    plan.audited = audited_part(scope, &history, ctx->destination);
    return request->input == INGOT_HISTORY_CURRENT ? extend_by_present(ctx, &history, &own, &plan)
                                                   : extend_by_replay(ctx, &history, &own, &plan);
}
