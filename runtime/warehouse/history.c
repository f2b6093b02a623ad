/* Checks the input, stages the changes, and then closes and opens versions in one transaction. */
#include "warehouse/history.h"

#include "warehouse/calendar.h"
#include "warehouse/evolution.h"
#include "warehouse/history_changes.h"
#include "warehouse/write_plan.h"

#define STATE_KEY "history"

static ingot_status bind_time(ingot_ctx *ctx, const ingot_columns *columns, const char *name,
                              const char *role, const ingot_column **column)
{
    const ingot_place place = ingot_place_of(ctx->options, role);
    *column = NULL;
    if (name == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_require_column(ctx->scope, columns, name, role, place, column));
    if (!calendar_holds(*column)) {
        ingot_fail_at(ctx->scope, place, "invalid_type", "%s column \"%s\" is %s", role, name,
                      (*column)->type);
        return ingot_hint(ctx->scope, "cast it to a timestamp or a date in the query");
    }
    return INGOT_OK;
}

/* Resolves the names that refer to the source's columns. */
static ingot_status bind_columns(ingot_ctx *ctx, const ingot_history *request,
                                 const ingot_columns *columns, bound_history *history)
{
    ingot_scope *scope = ctx->scope;
    *history = (bound_history){.request = request, .columns = *columns};
    if (request->keys.count == 0 || request->valid_from == NULL || request->valid_to == NULL ||
        (request->input != INGOT_HISTORY_CURRENT && request->observed_at == NULL &&
         (request->input == INGOT_HISTORY_PICTURES || request->updated_at == NULL))) {
        return ingot_fail(scope, "invalid_write",
                          "a history needs a key, its two bounds, and an order for old rows");
    }
    INGOT_TRY(columns_pick(scope, columns, &request->keys, "key", &history->keys.columns));
    INGOT_TRY(bind_time(ctx, columns, request->updated_at, "updated_at", &history->updated_at));
    INGOT_TRY(bind_time(ctx, columns, request->observed_at, "observed_at", &history->observed_at));
    INGOT_TRY(bind_time(ctx, columns, request->first_valid_from, "initial_valid_from",
                        &history->first_valid_from));
    if (request->check_columns.count > 0) {
        return columns_pick(scope, columns, &request->check_columns, "checked", &history->checked);
    }
    ingot_names unchecked = ingot_column_names(scope, &history->keys.columns);
    if (request->observed_at != NULL) {
        INGOT_PUSH(scope, unchecked, request->observed_at);
    }
    history->checked = columns_except(scope, columns, &unchecked);
    return INGOT_OK;
}

/* The columns that a new history keeps beside its source's. */
static ingot_columns own_columns(ingot_scope *scope, const bound_history *history)
{
    const ingot_history *request = history->request;
    const ingot_column *time = history->updated_at ? history->updated_at : history->observed_at;
    const bool zoned = time == NULL || time->family == INGOT_FAMILY_TIMESTAMP_TZ;
    const char *const bounds[] = {request->valid_from, request->valid_to};
    ingot_columns own = {0};
    for (size_t i = 0; i < INGOT_COUNT(bounds); i++) {
        INGOT_PUSH(
            scope, own,
            INGOT_MAKE(scope, ingot_column, .name = bounds[i],
                       .type = zoned ? CALENDAR_ZONED : CALENDAR_LOCAL,
                       .family = zoned ? INGOT_FAMILY_TIMESTAMP_TZ : INGOT_FAMILY_TIMESTAMP));
    }
    if (request->is_current != NULL) {
        INGOT_PUSH(scope, own,
                   INGOT_MAKE(scope, ingot_column, .name = request->is_current, .type = "BOOLEAN",
                              .family = INGOT_FAMILY_BOOLEAN));
    }
    return own;
}

static ingot_columns concatenate(ingot_scope *scope, const ingot_columns *first,
                                 const ingot_columns *second)
{
    ingot_columns all = {0};
    for (size_t i = 0; i < first->count + second->count; i++) {
        INGOT_PUSH(scope, all,
                   i < first->count ? first->items[i] : second->items[i - first->count]);
    }
    return all;
}

static ingot_status refuse_clash(ingot_scope *scope, const ingot_columns *columns,
                                 const ingot_columns *own)
{
    for (size_t i = 0; i < own->count; i++) {
        if (ingot_find_column(columns, own->items[i]->name) != NULL) {
            ingot_fail(scope, "duplicate_column",
                       "the query has a column \"%s\", which the history keeps itself",
                       own->items[i]->name);
            return ingot_hint(scope, "rename one of them: `valid_from_column`, `valid_to_column` "
                                     "and `is_current_column` name the history's");
        }
    }
    return INGOT_OK;
}

ingot_status history_shape(ingot_ctx *ctx, const ingot_history *request, ingot_columns *columns)
{
    bound_history history;
    INGOT_TRY(bind_columns(ctx, request, columns, &history));
    ingot_columns own = own_columns(ctx->scope, &history);
    INGOT_TRY(refuse_clash(ctx->scope, columns, &own));
    for (size_t i = 0; ctx->existing != NULL && i < own.count; i++) {
        const ingot_column *stored = ingot_find_column(&ctx->existing->columns, own.items[i]->name);
        own.items[i] = stored != NULL ? stored : own.items[i];
    }
    *columns = concatenate(ctx->scope, columns, &own);
    return INGOT_OK;
}

/* Replaces each of `own` by the target's column of that name. */
static ingot_status find_own_columns(ingot_ctx *ctx, const ingot_relation *target,
                                     ingot_columns *own)
{
    for (size_t i = 0; i < own->count; i++) {
        const ingot_column *wanted = own->items[i];
        const ingot_column *found = ingot_find_column(&target->columns, wanted->name);
        if (found == NULL || calendar_holds(found) != calendar_holds(wanted)) {
            ingot_fail(ctx->scope, "history_mismatch", "\"%s\" has no %s column \"%s\"",
                       ingot_display(ctx->scope, target),
                       calendar_holds(wanted) ? "timestamp" : "boolean", wanted->name);
            return ingot_hint(ctx->scope,
                              "to keep its history, name its present column in the header, or "
                              "migrate it: ALTER TABLE %s RENAME COLUMN <old name> TO %s",
                              target->sql, ingot_sql(ctx->scope, "%I", wanted->name));
        }
        own->items[i] = found;
    }
    return INGOT_OK;
}

/* Binds the request, and plans how an existing table follows the source's columns. */
static ingot_status bind(ingot_ctx *ctx, const ingot_history *request, bound_history *history,
                         ingot_columns *own, write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const ingot_relation *source = NULL;
    INGOT_TRY(evolution_inspect(ctx, request->source, &source));
    INGOT_TRY(bind_columns(ctx, request, &source->columns, history));
    *own = own_columns(scope, history);
    INGOT_TRY(refuse_clash(scope, &source->columns, own));

    if (request->target != NULL) {
        const ingot_relation *target = NULL;
        INGOT_TRY(evolution_inspect(ctx, request->target, &target));
        INGOT_TRY(find_own_columns(ctx, target, own));
        const ingot_columns incoming = concatenate(scope, &source->columns, own);
        INGOT_TRY(
            evolution_plan(ctx, target, &incoming, request->schema_policy, &plan->alteration));
        const ingot_columns result = evolution_result(scope, &plan->alteration);
        const ingot_columns shared = evolution_shared(scope, &result, &source->columns);
        const ingot_columns stored = concatenate(scope, &shared, own);
        INGOT_TRY(bind_columns(ctx, request, &shared, history));
        history->target = evolution_align(scope, target, &stored);
    }
    history->source = evolution_align(scope, source, &history->columns);
    history->valid_from = own->items[0];
    history->valid_to = own->items[1];
    history->clock = calendar_instant(scope, ctx->started_at, history->valid_from->type);
    return INGOT_OK;
}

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
    return keys_require_unique(ctx, history->source, &history->keys,
                               history_order(ctx->scope, history));
}

/* A history that was kept under another key or other bounds, or by another tool, may go on only if
 * it is a sound one under these. */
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
        last = ingot_sql(scope, "(SELECT CAST(GREATEST(MAX(%I), MAX(%I)) AS %s) FROM %s AS target)",
                         observed->name, history->valid_to->name, observed->type,
                         history->target->sql);
    }
    const ingot_rows *pictures = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT loaded, GREATEST(loaded, given), given < loaded\n"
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

static ingot_status extend(ingot_ctx *ctx, bound_history *history, const ingot_columns *own,
                           write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const ingot_relation *changes = NULL;
    INGOT_TRY(
        ingot_stage_as(ctx, history_changes(ctx, history), INGOT_RAW | INGOT_DELTA, &changes));
    if (changes->rows != 0) {
        if (history->request->close_missing) {
            /* A key that left the input may hold a NULL that the input no longer does. */
            INGOT_TRY(keys_find_nulls(ctx, changes, &history->keys));
        }
        plan_closing(ctx, history, own, changes, plan);
        const ingot_columns inserted = concatenate(scope, &history->columns, own);
        const char *opened = opened_versions(scope, history, own, changes->sql);
        write_plan_add(scope, plan, INGOT_INSERT, evolution_query(scope, opened, changes->rows))
            ->columns = ingot_column_names(scope, &inserted);
    }
    return write_plan_publish(ctx, plan);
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
    return ingot_promote(ctx, staged);
}

/* An audit may name the history's own columns, so the input is shown as current versions. Input
 * that holds history is no such set of rows. */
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
    INGOT_TRY(bind(ctx, request, &history, &own, &plan));
    INGOT_TRY(check_input(ctx, &history));

    const ingot_value *stored = ingot_get(ingot_state(ctx), STATE_KEY);
    ingot_value *kept = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, kept, "layout", layout_of(scope, &history));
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
    return extend(ctx, &history, &own, &plan);
}
