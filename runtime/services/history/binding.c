#include "services/history/binding.h"

#include "execute/query/alignment.h"
#include "execute/query/evolution.h"
#include "services/calendar.h"
#include "services/write/differences.h"
#include "services/write/source.h"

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
                       .type = ingot_sql(scope, zoned ? "%{timestamp_tz}" : "%{timestamp}"),
                       .family = zoned ? INGOT_FAMILY_TIMESTAMP_TZ : INGOT_FAMILY_TIMESTAMP));
    }
    if (request->is_current != NULL) {
        INGOT_PUSH(scope, own,
                   INGOT_MAKE(scope, ingot_column, .name = request->is_current, .type = "BOOLEAN",
                              .family = INGOT_FAMILY_BOOLEAN));
    }
    return own;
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
    *columns = columns_join(ctx->scope, columns, &own);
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

static ingot_status find_source(ingot_ctx *ctx, const ingot_history *request,
                                const ingot_relation **source)
{
    if (request->source != NULL) {
        return evolution_inspect(ctx, request->source, source);
    }
    return request->target != NULL && request->input == INGOT_HISTORY_CURRENT
               ? write_source_to_compare(ctx, source)
               : ingot_stage_as(ctx, ctx->sql, INGOT_DELTA, source);
}

/* Finds the table's columns that were checked before and that the query no longer gives. Any others
 * that the query lacks, such as those of another tool, are ignored. */
static ingot_columns find_left(ingot_scope *scope, const ingot_names *checked_before,
                               const ingot_columns *table, const ingot_columns *given)
{
    ingot_columns left = {0};
    for (size_t i = 0; i < table->count; i++) {
        const char *name = table->items[i]->name;
        if (ingot_contains(checked_before, name) && ingot_find_column(given, name) == NULL) {
            INGOT_PUSH(scope, left, table->items[i]);
        }
    }
    return left;
}

ingot_status history_bind(ingot_ctx *ctx, const ingot_history *request,
                          const ingot_names *checked_before, bound_history *history,
                          ingot_columns *own, ingot_alteration *alteration)
{
    ingot_scope *scope = ctx->scope;
    const ingot_relation *source = NULL;
    INGOT_TRY(find_source(ctx, request, &source));
    INGOT_TRY(bind_columns(ctx, request, &source->columns, history));
    *own = own_columns(scope, history);
    INGOT_TRY(refuse_clash(scope, &source->columns, own));

    if (request->target != NULL) {
        const ingot_relation *target = NULL;
        INGOT_TRY(evolution_inspect(ctx, request->target, &target));
        INGOT_TRY(find_own_columns(ctx, target, own));
        const ingot_columns incoming = columns_join(scope, &source->columns, own);
        INGOT_TRY(evolution_plan(ctx, target, &incoming, request->schema_policy, alteration));
        const ingot_columns result = evolution_result(scope, alteration);
        const ingot_columns shared = evolution_shared(scope, &result, &source->columns);
        INGOT_TRY(alignment_require_room(ctx, source, &shared, target));
        INGOT_TRY(bind_columns(ctx, request, &shared, history));
        history->checked = differences_columns(scope, &history->checked, &source->columns);
        if (request->updated_at == NULL) {
            history->left = find_left(scope, checked_before, &result, &incoming);
            history->columns = columns_join(scope, &history->columns, &history->left);
            history->checked = columns_join(scope, &history->checked, &history->left);
        }
        const ingot_columns stored = columns_join(scope, &history->columns, own);
        history->target = alignment_of_table(scope, target, &stored);
    }
    INGOT_TRY(alignment_of_source(ctx, source, &history->columns, &history->source));
    history->valid_from = own->items[0];
    history->valid_to = own->items[1];
    history->clock = calendar_instant(scope, ctx->started_at, history->valid_from->type);
    return INGOT_OK;
}
