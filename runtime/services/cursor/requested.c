#include "services/cursor/requested.h"

#include "services/cursor/axis.h"

static bool is_date_alone(const char *text)
{
    return strlen(text) == strlen("2026-04-01");
}

static const char *flag_kind(const window_search *search)
{
    return search->binding->integer ? "int" : "ts";
}

static const char *read_flag(const window_search *search, const char *side)
{
    const char *key = ingot_format(search->ctx->scope, "%s_cursor_%s", side, flag_kind(search));
    return ingot_get_text(search->ctx->arguments, key, NULL);
}

/* A date cannot start inside a day. */
static const char *given_value(const window_search *search, const char *text)
{
    ingot_scope *scope = search->ctx->scope;
    const char *value = cursor_value(scope, search->binding, text);
    return search->binding->column->family == INGOT_FAMILY_DATE
               ? cursor_floor(scope, search->binding, INGOT_GRAIN_DAY, value)
               : value;
}

/* Swapped bounds hold no rows, so a rebuild over them would publish an empty table. */
static ingot_status check_order(const window_search *search)
{
    ingot_scope *scope = search->ctx->scope;
    const char *sql =
        ingot_sql(scope, "SELECT 1 WHERE %s >= %s", search->requested_start, search->requested_end);
    const ingot_rows *swapped = NULL;
    INGOT_TRY(ingot_query(search->ctx->adapter, sql, &swapped));
    if (swapped->count == 0) {
        return INGOT_OK;
    }
    ingot_fail(scope, "usage", "--start-cursor-%s %s is after --end-cursor-%s %s",
               flag_kind(search), read_flag(search, "start"), flag_kind(search),
               read_flag(search, "end"));
    return ingot_hint(scope, "give the earlier bound as the start");
}

ingot_status requested_read(window_search *search)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const char *start = read_flag(search, "start");
    const char *end = read_flag(search, "end");
    search->floor = given_value(search, binding->cursor->floor);
    search->ceiling = given_value(search, binding->cursor->ceiling);
    search->requested_start = start == NULL ? NULL : given_value(search, start);
    if (end != NULL) {
        /* The end is inclusive, and a date alone stands for its whole day. */
        const bool whole_day = is_date_alone(end) && binding->grain < INGOT_GRAIN_DAY;
        search->requested_end = cursor_past_grain(
            scope, binding, whole_day ? INGOT_GRAIN_DAY : binding->grain, given_value(search, end));
    }
    return start != NULL && end != NULL ? check_order(search) : INGOT_OK;
}
