/*
 * The present state needs one join against the current versions. Input that already holds history
 * is replayed: its rows, the stored versions that they continue, and an event for each deletion are
 * put in order key by key, and each event that changes something ends the one before it.
 *
 * GREATEST passes over NULLs. It is what keeps a version from starting before the last one did.
 */
#include "services/history/changes.h"

#include "services/write/differences.h"

/* A column of `alias` as a bound of a version; the time of the run if there is no such column. */
static const char *time_of(ingot_scope *scope, const bound_history *history, const char *alias,
                           const ingot_column *column)
{
    return column == NULL ? history->clock
                          : ingot_sql(scope, "CAST(%s.%I AS %s)", alias, column->name,
                                      history->valid_from->type);
}

static const char *no_time(ingot_scope *scope, const bound_history *history)
{
    return ingot_sql(scope, "CAST(NULL AS %s)", history->valid_from->type);
}

static const ingot_column *change_column(const bound_history *history)
{
    return history->updated_at != NULL ? history->updated_at : history->observed_at;
}

static const char *change_time(ingot_scope *scope, const bound_history *history, const char *alias)
{
    return time_of(scope, history, alias, change_column(history));
}

static const char *first_time(ingot_scope *scope, const bound_history *history, const char *alias)
{
    if (history->request->first_valid_from_run || history->first_valid_from != NULL) {
        return time_of(scope, history, alias, history->first_valid_from);
    }
    return change_time(scope, history, alias);
}

/* Returns the start time for a key that comes back after its deletion. If its timestamp is older
 * than the deletion, it starts when it is seen, so that the history keeps the gap. */
static const char *return_time(ingot_scope *scope, const bound_history *history, const char *alias,
                               const char *deleted)
{
    const char *changed = change_time(scope, history, alias);
    return ingot_sql(scope, "CASE WHEN %s >= %s THEN %s ELSE %{greatest}(%s, %s) END", changed,
                     deleted, changed, time_of(scope, history, alias, history->observed_at),
                     deleted);
}

/* Returns the time at which a stored version changed. A version stored before the time column
 * existed has NULL there, so its start is used. */
static const char *stored_time(ingot_scope *scope, const bound_history *history)
{
    return ingot_sql(scope, "COALESCE(%s, target.%I)", change_time(scope, history, "target"),
                     history->valid_from->name);
}

/* The key's columns of `alias`, and NULL for the other columns. */
static const char *key_alone(ingot_scope *scope, const bound_history *history, const char *alias)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < history->columns.count; i++) {
        const ingot_column *column = history->columns.items[i];
        ingot_separate(&list, ", ");
        if (ingot_find_column(&history->keys.columns, column->name) == column) {
            ingot_append_sql(&list, "%s.%I", alias, column->name);
        } else {
            ingot_append(&list, "NULL");
        }
    }
    return list.text;
}

/* Joins `source` to the current version of its key. */
static const char *join_current(ingot_ctx *ctx, const bound_history *history)
{
    return ingot_sql(ctx->scope, "LEFT JOIN %s AS target ON %s AND target.%I IS NULL",
                     history->target->sql, keys_match(ctx, &history->keys, "target", "source"),
                     history->valid_to->name);
}

/*
 * For each key of `keyed` that has closed versions: the key, and `_ingot_ended`, their end. Both
 * filters are inequalities: after IS NOT NULL or `= 1`, a planner may expect next to no rows and
 * choose a nested loop. The first EXISTS spares the table a scan when there is no such key.
 */
static const char *closed_keys(ingot_ctx *ctx, const bound_history *history, const char *keyed)
{
    ingot_scope *scope = ctx->scope;
    return ingot_sql(
        scope,
        "SELECT * FROM (\n"
        "    SELECT %s, target.%I AS _ingot_ended,\n"
        "        ROW_NUMBER() OVER (PARTITION BY %s ORDER BY target.%I DESC) AS _ingot_age\n"
        "    FROM %s AS target\n"
        "    WHERE target.%I >= target.%I\n"
        "        AND EXISTS (SELECT 1 FROM %s AS source)\n"
        "        AND EXISTS (SELECT 1 FROM %s AS source WHERE %s)\n"
        ") AS closed WHERE _ingot_age < 2",
        columns_list(scope, &history->keys.columns, "target"), history->valid_to->name,
        keys_list(scope, &history->keys.columns, "target"), history->valid_to->name,
        history->target->sql, history->valid_to->name, history->valid_from->name, keyed, keyed,
        keys_match(ctx, &history->keys, "target", "source"));
}

/* The present state */

const char *history_first_versions(ingot_scope *scope, const bound_history *history)
{
    return ingot_sql(scope,
                     "SELECT %s, %s AS _ingot_from, %s AS _ingot_to, %s AS _ingot_closes\n"
                     "FROM %s AS source",
                     columns_list(scope, &history->columns, "source"),
                     first_time(scope, history, "source"), no_time(scope, history),
                     no_time(scope, history), history->source->sql);
}

/* Source rows that are new or changed, with `_ingot_since`: when the current version started; and
 * `_ingot_behind`: whether the row is older than that version. */
static const char *changed_rows(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    const char *given = change_time(scope, history, "source");
    const char *stored = stored_time(scope, history);
    const bool is_timed = history->updated_at != NULL;
    /* This does not fall back on the version's start, as `stored` does. A version stored before the
     * time column existed starts later than its row changed, so the row would seem to be behind. */
    const char *behind = ingot_sql(scope, "%s < %s", given, change_time(scope, history, "target"));
    return ingot_sql(scope,
                     "SELECT %s, target.%I AS _ingot_since, %s AS _ingot_behind\n"
                     "FROM %s AS source\n"
                     "%s\n"
                     "WHERE target.%I IS NULL OR %s",
                     columns_list(scope, &history->columns, "source"), history->valid_from->name,
                     is_timed ? behind : "FALSE", history->source->sql, join_current(ctx, history),
                     history->valid_from->name,
                     is_timed ? ingot_sql(scope, "%s > %s OR %s", given, stored, behind)
                              : differences_between(ctx, &history->checked, "target", "source"));
}

static const char *deletions(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    return ingot_sql(scope,
                     "\nUNION ALL\n"
                     "SELECT %s, NULL, NULL, %{greatest}(%s, target.%I)\n"
                     "FROM %s AS target\n"
                     "WHERE target.%I IS NULL\n"
                     "    AND NOT EXISTS (SELECT 1 FROM %s AS source WHERE %s)",
                     key_alone(scope, history, "target"), history->clock, history->valid_from->name,
                     history->target->sql, history->valid_to->name, history->source->sql,
                     keys_match(ctx, &history->keys, "target", "source"));
}

static const char *present_changes(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    const char *succeeds =
        ingot_sql(scope, "%{greatest}(%s, _ingot_since)", change_time(scope, history, "source"));
    return ingot_sql(
        scope,
        "WITH changed AS %Q\n"
        "SELECT %s,\n"
        "    CASE WHEN _ingot_behind THEN NULL\n"
        "        WHEN _ingot_since IS NOT NULL THEN %s\n"
        "        WHEN _ingot_ended IS NOT NULL THEN %s\n"
        "        ELSE %s END AS _ingot_from,\n"
        "    %s AS _ingot_to,\n"
        "    CASE WHEN _ingot_behind THEN NULL\n"
        "        WHEN _ingot_since IS NOT NULL THEN %s END AS _ingot_closes\n"
        "FROM changed AS source\n"
        "LEFT JOIN %Q AS closed ON %s%s",
        changed_rows(ctx, history), columns_list(scope, &history->columns, "source"), succeeds,
        return_time(scope, history, "source", "_ingot_ended"), first_time(scope, history, "source"),
        no_time(scope, history), succeeds,
        closed_keys(ctx, history, "(SELECT * FROM changed WHERE _ingot_since IS NULL)"),
        keys_match(ctx, &history->keys, "closed", "source"),
        history->request->close_missing ? deletions(ctx, history) : "");
}

/*
 * Replay. An event is a row's columns, then:
 *
 *   _ingot_step   its place in its key's order: -1 ends the closed versions, 0 is the current one
 *   _ingot_gone   whether the key is absent from here on
 *   _ingot_at     when it changed
 *   _ingot_start  when it takes effect, for all but the source's rows
 */

const char *history_order(ingot_scope *scope, const bound_history *history)
{
    ingot_columns order = {0};
    if (history->request->input == INGOT_HISTORY_CHANGES && history->updated_at != NULL) {
        INGOT_PUSH(scope, order, history->updated_at);
    }
    if (history->request->input != INGOT_HISTORY_CURRENT && history->observed_at != NULL) {
        INGOT_PUSH(scope, order, history->observed_at);
    }
    return order.count == 0 ? NULL : columns_list(scope, &order, "source");
}

const char *history_unseen_rows(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "SELECT %s\nFROM %s AS source",
                     columns_list(scope, &history->columns, "source"), history->source->sql);
    if (history->request->input == INGOT_HISTORY_CHANGES) {
        ingot_append_sql(&sql, "\n%s\nWHERE target.%I IS NULL OR %s > %s",
                         join_current(ctx, history), history->valid_from->name,
                         change_time(scope, history, "source"), stored_time(scope, history));
    } else if (history->last_picture != NULL) {
        ingot_append_sql(&sql, "\nWHERE source.%I > %s", history->observed_at->name,
                         history->last_picture);
    }
    return sql.text;
}

/* The source's rows with `_ingot_at`, the time of the last version of their key that is not later.
 * Sorting finds that, where a join would try every version of a key for each of its rows. */
static const char *rows_with_versions(ingot_scope *scope, const bound_history *history)
{
    return ingot_sql(
        scope,
        "SELECT * FROM (\n"
        "    SELECT event.*, MAX(CASE WHEN _ingot_step = 0 THEN _ingot_seen END) OVER (\n"
        "        PARTITION BY %s ORDER BY _ingot_seen, _ingot_step) AS _ingot_at\n"
        "    FROM (\n"
        "        SELECT %s, 1 AS _ingot_step, %s AS _ingot_seen FROM %s AS source\n"
        "        UNION ALL\n"
        "        SELECT %s, 0, %s FROM %s AS target\n"
        "    ) AS event\n"
        ") AS placed WHERE _ingot_step > 0",
        keys_list(scope, &history->keys.columns, "event"),
        columns_list(scope, &history->columns, "source"), change_time(scope, history, "source"),
        history->source->sql, key_alone(scope, history, "target"), stored_time(scope, history),
        history->target->sql);
}

/* Returns conditions that a stored version and a source row have the same values. They skip NULLs
 * in the version, whose column may have been added later, and columns that the query no longer
 * gives. */
static const char *shows_same_values(ingot_ctx *ctx, const bound_history *history)
{
    ingot_buffer sql = ingot_new_buffer(ctx->scope);
    for (size_t i = 0; i < history->checked.count; i++) {
        const ingot_columns column = {&history->checked.items[i], 1, 0};
        if (ingot_find_column(&history->left, column.items[0]->name) == NULL) {
            ingot_append_sql(&sql, "\n    AND (target.%I IS NULL OR NOT %s)", column.items[0]->name,
                             differences_between(ctx, &column, "target", "source"));
        }
    }
    return sql.text;
}

const char *history_unrecorded_rows(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    const char *rows = history->source->sql;
    const char *stands_for = change_time(scope, history, "source");
    if (history->updated_at == NULL) {
        const char *to = history->valid_to->name;
        rows = ingot_sql(scope, "%Q", rows_with_versions(scope, history));
        stands_for =
            ingot_sql(scope, "_ingot_at AND (target.%I IS NULL OR target.%I > _ingot_seen)%s", to,
                      to, shows_same_values(ctx, history));
    }
    return ingot_sql(scope,
                     "SELECT %s FROM %s AS source\n"
                     "WHERE NOT EXISTS (SELECT 1 FROM %s AS target WHERE %s AND %s = %s)",
                     columns_list(scope, &history->keys.columns, "source"), rows,
                     history->target->sql, keys_match(ctx, &history->keys, "target", "source"),
                     stored_time(scope, history), stands_for);
}

static const char *fresh_rows(ingot_scope *scope, const bound_history *history)
{
    return ingot_sql(scope,
                     "SELECT %s, DENSE_RANK() OVER (ORDER BY %s) AS _ingot_step FROM %s AS source",
                     columns_list(scope, &history->columns, "source"),
                     history_order(scope, history), history->source->sql);
}

/* The fresh rows, and the current versions that they may end. */
static const char *sightings(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql,
                     "SELECT fresh.*, FALSE AS _ingot_gone, %s AS _ingot_at, %s AS _ingot_start\n"
                     "FROM fresh",
                     change_time(scope, history, "fresh"), no_time(scope, history));
    if (history->target == NULL) {
        return sql.text;
    }
    ingot_append_sql(&sql,
                     "\nUNION ALL\n"
                     "SELECT %s, 0, FALSE, %s, target.%I\n"
                     "FROM %s AS target\n"
                     "WHERE target.%I IS NULL AND EXISTS (SELECT 1 FROM %s AS source WHERE %s)",
                     columns_list(scope, &history->columns, "target"), stored_time(scope, history),
                     history->valid_from->name, history->target->sql, history->valid_to->name,
                     history->source->sql,
                     history->request->close_missing
                         ? "TRUE"
                         : keys_match(ctx, &history->keys, "target", "source"));
    return sql.text;
}

/* Returns a deletion event for each key that is missing from the next picture of the source. */
static const char *disappearances(ingot_scope *scope, const bound_history *history)
{
    return ingot_sql(
        scope,
        "SELECT %s, picture._ingot_step, TRUE, NULL, picture.taken\n"
        "FROM (\n"
        "    SELECT %s, _ingot_step,\n"
        "        LEAD(_ingot_step) OVER (PARTITION BY %s ORDER BY _ingot_step) AS _ingot_next\n"
        "    FROM sightings\n"
        ") AS seen\n"
        "JOIN (SELECT DISTINCT _ingot_step, %s AS taken FROM fresh) AS picture\n"
        "    ON picture._ingot_step = seen._ingot_step + 1\n"
        "WHERE _ingot_next IS NULL OR _ingot_next > seen._ingot_step + 1",
        key_alone(scope, history, "seen"), columns_list(scope, &history->keys.columns, "sightings"),
        keys_list(scope, &history->keys.columns, "sightings"),
        time_of(scope, history, "fresh", history->observed_at));
}

static const char *events(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append(&sql, "SELECT * FROM sightings");
    if (history->request->close_missing) {
        ingot_append_sql(&sql, "\nUNION ALL\n%s", disappearances(scope, history));
    }
    if (history->target != NULL) {
        ingot_append_sql(
            &sql, "\nUNION ALL\nSELECT %s, -1, TRUE, NULL, _ingot_ended FROM %Q AS ends",
            key_alone(scope, history, "ends"), closed_keys(ctx, history, history->source->sql));
    }
    return sql.text;
}

/* Whether a row changes the version that the events before it left. */
static const char *changes_version(ingot_ctx *ctx, const bound_history *history, const char *keys,
                                   const char *window)
{
    ingot_scope *scope = ctx->scope;
    if (history->updated_at != NULL) {
        return ingot_sql(scope,
                         "_ingot_at > MAX(_ingot_at) OVER (\n"
                         "    PARTITION BY %s, _ingot_life ORDER BY _ingot_step\n"
                         "    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
                         keys);
    }
    ingot_buffer differs = ingot_new_buffer(scope);
    ingot_append(&differs, "FALSE");
    const ingot_names terms = differences_terms(ctx, &history->checked, "event");
    for (size_t i = 0; i < terms.count; i++) {
        const char *value = terms.items[i];
        ingot_append_sql(&differs, "\n    OR (%s IS DISTINCT FROM LAG(%s) OVER (%s))", value, value,
                         window);
    }
    return differs.text;
}

static const char *replayed_changes(ingot_ctx *ctx, const bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    const char *keys = keys_list(scope, &history->keys.columns, "event");
    /* Not every engine has a WINDOW clause. */
    const char *window = ingot_sql(scope, "PARTITION BY %s ORDER BY _ingot_step", keys);
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "WITH fresh AS %Q,\nsightings AS %Q,\nevents AS %Q,\n",
                     fresh_rows(scope, history), sightings(ctx, history), events(ctx, history));
    ingot_append_sql(&sql,
                     "lives AS (\n"
                     "    SELECT event.*,\n"
                     "        COUNT(CASE WHEN _ingot_gone THEN 1 END) OVER (%s) AS _ingot_life,\n"
                     "        LAG(_ingot_gone) OVER (%s) AS _ingot_was_gone\n"
                     "    FROM events AS event\n"
                     "),\n"
                     "judged AS (\n"
                     "    SELECT event.*, (%s) AS _ingot_changes\n"
                     "    FROM lives AS event\n"
                     "),\n",
                     window, window, changes_version(ctx, history, keys, window));
    /* A deletion cannot come before the start of the version that it ends, so it is moved to that
     * start. A key that comes back does so no earlier. */
    ingot_append_sql(
        &sql,
        "kept AS (\n"
        "    SELECT event.*, MAX(CASE WHEN _ingot_start IS NOT NULL THEN _ingot_start\n"
        "        WHEN _ingot_was_gone IS NULL THEN %s\n"
        "        ELSE _ingot_at END) OVER (\n"
        "        PARTITION BY %s ORDER BY _ingot_step\n"
        "        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS _ingot_after\n"
        "    FROM judged AS event\n"
        "    WHERE _ingot_start IS NOT NULL OR %{is_not_true}((NOT _ingot_was_gone))\n"
        "        OR _ingot_changes\n"
        "),\n",
        first_time(scope, history, "event"), keys);
    ingot_append_sql(
        &sql,
        "timed AS (\n"
        "    SELECT event.*, MAX(CASE WHEN _ingot_start IS NOT NULL THEN _ingot_start\n"
        "        WHEN _ingot_was_gone IS NULL THEN %s\n"
        "        WHEN _ingot_was_gone THEN %s\n"
        "        ELSE _ingot_at END) OVER (%s) AS _ingot_begins\n"
        "    FROM kept AS event\n"
        "),\n"
        "versions AS (\n"
        "    SELECT event.*, LEAD(_ingot_begins) OVER (%s) AS _ingot_ends\n"
        "    FROM timed AS event\n"
        ")\n",
        first_time(scope, history, "event"), return_time(scope, history, "event", "_ingot_after"),
        window, window);
    ingot_append_sql(&sql,
                     "SELECT %s,\n"
                     "    CASE WHEN _ingot_step > 0 THEN _ingot_begins END AS _ingot_from,\n"
                     "    _ingot_ends AS _ingot_to,\n"
                     "    CASE WHEN _ingot_step = 0 THEN _ingot_ends END AS _ingot_closes\n"
                     "FROM versions\n"
                     "WHERE NOT _ingot_gone AND (_ingot_step > 0 OR _ingot_ends IS NOT NULL)",
                     columns_list(scope, &history->columns, "versions"));
    return sql.text;
}

const char *history_changes(ingot_ctx *ctx, const bound_history *history)
{
    if (history->request->input != INGOT_HISTORY_CURRENT) {
        return replayed_changes(ctx, history);
    }
    return history->target == NULL ? history_first_versions(ctx->scope, history)
                                   : present_changes(ctx, history);
}
