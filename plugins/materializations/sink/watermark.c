#include "watermark.h"

#include <time.h>

const ingot_value *watermarks_still_valid(ingot_ctx *ctx, bool new_table)
{
    const ingot_value *stored = ingot_get(ingot_state(ctx), "watermarks");
    ingot_value *standing = ingot_new_value(ctx->scope, INGOT_MAPPING);
    for (size_t i = 0; stored != NULL && i < stored->items.count; i++) {
        const ingot_value *entry = stored->items.items[i];
        if (!new_table || ingot_get(entry, "column") == NULL) {
            ingot_put(ctx->scope, standing, entry->key, entry);
        }
    }
    return standing;
}

static bool has_table(ingot_ctx *ctx)
{
    return ingot_reason_to_create(ctx, "sink") == NULL;
}

/* Whether all of the table's rows are this sink's. The one entry that the state may have under
 * another name is from before the sink was renamed. */
static bool wrote_table_alone(ingot_ctx *ctx, const ingot_value *all)
{
    return ingot_get_boolean(ingot_state(ctx), "created", false) && !ingot_is_shared(ctx) &&
           all->items.count <= 1;
}

static ingot_status find_greatest(ingot_ctx *ctx, const ingot_column *column, const char **value)
{
    const ingot_column *stored = ingot_find_column(&ctx->existing->columns, column->name);
    *value = NULL;
    if (stored == NULL) {
        return INGOT_OK;
    }
    const char *is_ahead = ingot_is_ahead(ctx, stored);
    ingot_relation *past = INGOT_CLONE(ctx->scope, ingot_relation, ctx->existing);
    if (is_ahead != NULL) {
        past->sql = ingot_sql(ctx->scope, "(SELECT * FROM %s WHERE NOT (%s))", past->sql, is_ahead);
    }
    return ingot_read_mark(ctx, past, stored, value);
}

static ingot_status read_from_table(ingot_ctx *ctx, watermark *mark)
{
    *mark = (watermark){.column = mark->column, .from_table = true};
    INGOT_TRY(find_greatest(ctx, mark->column, &mark->value));
    ingot_log(ctx, INGOT_LOG_INFO, "the watermark was read from the table: %s",
              mark->value != NULL ? mark->value : "it has none");
    return INGOT_OK;
}

static ingot_status has_row(ingot_ctx *ctx, const char *condition, bool *found)
{
    const ingot_rows *held = NULL;
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(ctx->scope, "SELECT 1 FROM %s WHERE %s LIMIT 1", ctx->existing->sql, condition),
        &held));
    *found = held->count > 0;
    return INGOT_OK;
}

static ingot_status start_without_entry(ingot_ctx *ctx, const ingot_value *all, watermark *mark)
{
    bool has_rows = false;
    if (ingot_is_shared(ctx) && ingot_equal(ctx->previous_materialization, "sink")) {
        return INGOT_OK;
    }
    INGOT_TRY(has_row(ctx, "TRUE", &has_rows));
    if (!has_rows) {
        return INGOT_OK;
    }
    if (wrote_table_alone(ctx, all) &&
        ingot_find_column(&ctx->existing->columns, mark->column->name) != NULL) {
        return read_from_table(ctx, mark);
    }
    /* The rows may be the very ones that the query gives, as when another tool wrote them. */
    ingot_fail_at(ctx->scope, ingot_place_of(ctx->options, "write_strategy"), "missing_watermark",
                  "\"%s\" has no watermark, and could add the rows of \"%s\" to it again",
                  ctx->model, ingot_display(ctx->scope, ctx->existing));
    return ingot_hint(ctx->scope,
                      "say where to go on with: ingot watermark set %s VALUE; or add every row "
                      "after: ingot watermark reset %s",
                      ctx->model, ctx->model);
}

/* Checks whether the table was restored from a backup, and so ends before the watermark. That is
 * possible only if it was created again, or if the engine cannot tell. Rows that are missing from
 * the same table were removed by a consumer, and are not written again. */
static ingot_status follow_restore(ingot_ctx *ctx, const ingot_value *all, watermark *mark)
{
    const ingot_relation *table = ctx->existing;
    const bool is_remade =
        ingot_was_remade(ctx) && !ingot_is(ingot_get(all, ctx->model), "identity", table->identity);
    /* A folder of files holds its own state, which is restored with it. */
    const bool cannot_tell =
        table->identity == NULL && (ctx->adapter->engine->capabilities & INGOT_CAN_QUERY) != 0;
    const char *greatest = NULL;
    bool reaches = false;
    INGOT_TRY(is_remade || cannot_tell ? find_greatest(ctx, mark->column, &greatest) : INGOT_OK);
    if (greatest != NULL && is_remade && wrote_table_alone(ctx, all)) {
        return read_from_table(ctx, mark);
    }
    if (greatest == NULL && is_remade) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "\"%s\" was made again, without the rows up to the watermark; to write them "
                  "again, run: ingot watermark reset %s",
                  ingot_display(ctx->scope, table), ctx->model);
    }
    if (greatest == NULL || ingot_equal(greatest, mark->value)) {
        return INGOT_OK;
    }
    const ingot_column *stored = ingot_find_column(&table->columns, mark->column->name);
    const char *value = ingot_literal(ctx->scope, stored, mark->value);
    INGOT_TRY(has_row(ctx, ingot_sql(ctx->scope, "%I >= %s", stored->name, value), &reaches));
    if (!reaches) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "\"%s\" ends at %s, before the watermark %s; if it was restored, run: "
                  "ingot watermark set %s \"%s\"",
                  ingot_display(ctx->scope, table), greatest, mark->value, ctx->model, greatest);
    }
    return INGOT_OK;
}

/* Release 0.1 let one mistyped date become the watermark. Two days allow for any time zone. */
static void warn_if_ahead(ingot_ctx *ctx, const watermark *mark)
{
    const time_t seconds = (time_t)(ctx->started_at / 1000000 + 2 * INT64_C(86400));
    struct tm parts;
    char soon[sizeof "2026-04-01"] = "";
    if (mark->value == NULL || ingot_is_ahead(ctx, mark->column) == NULL ||
        !ingot_is_cursor_value(mark->value, INGOT_CURSOR_TIMESTAMP) ||
        strftime(soon, sizeof soon, "%Y-%m-%d", gmtime_r(&seconds, &parts)) == 0) {
        return;
    }
    if (strcmp(mark->value, soon) >= 0) {
        ingot_log(
            ctx, INGOT_LOG_WARNING,
            "the watermark %s is in the future, and no row before it is read; say where to go "
            "on with: ingot watermark set %s VALUE",
            mark->value, ctx->model);
    }
}

ingot_status watermark_read(ingot_ctx *ctx, const ingot_column *column, const ingot_value *state,
                            watermark *mark)
{
    const ingot_value *all = ingot_get(state, "watermarks");
    const ingot_value *entry = ingot_get(all, ctx->model);
    const char *read_from = ingot_get_text(entry, "column", NULL);
    *mark = (watermark){.column = column,
                        .value = ingot_get_text(entry, "value", NULL),
                        .ties = ingot_get(entry, "ties"),
                        .strays = ingot_get(entry, "strays"),
                        .checksum = ingot_get_text(entry, "checksum", NULL),
                        .ahead = ingot_get(entry, "ahead"),
                        .ahead_values = ingot_get_text(entry, "ahead_values", NULL),
                        .open = ingot_get(entry, "open")};
    if (mark->value != NULL && read_from != NULL && !ingot_equal(read_from, column->name)) {
        ingot_fail_at(ctx->scope, ingot_place_of(ctx->options, "write_strategy"),
                      "watermark_mismatch",
                      "the watermark of \"%s\" is a value of \"%s\", not \"%s\"", ctx->model,
                      read_from, column->name);
        return ingot_hint(ctx->scope, "say where to go on with: ingot watermark set %s VALUE",
                          ctx->model);
    }
    if (!has_table(ctx) || (mark->value == NULL && read_from == NULL)) {
        mark->strays = ingot_new_value(ctx->scope, INGOT_MAPPING);
    }
    if (!has_table(ctx)) {
        return INGOT_OK;
    }
    if (entry == NULL) {
        return start_without_entry(ctx, all, mark);
    }
    warn_if_ahead(ctx, mark);
    /* A hand-set watermark may lie anywhere, until rows have been written at it. */
    const bool was_written = mark->value != NULL && (mark->ties != NULL || ingot_was_remade(ctx));
    return read_from != NULL && was_written ? follow_restore(ctx, all, mark) : INGOT_OK;
}

void watermark_store(ingot_ctx *ctx, const watermark *mark, ingot_value *state)
{
    ingot_scope *scope = ctx->scope;
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "column", mark->column->name);
    ingot_put_text(scope, entry, "value", mark->value);
    ingot_put(scope, entry, "ties", mark->ties);
    ingot_put(scope, entry, "strays", mark->strays);
    ingot_put_text(scope, entry, "checksum", mark->checksum);
    ingot_put(scope, entry, "ahead", mark->ahead);
    ingot_put_text(scope, entry, "ahead_values", mark->ahead_values);
    ingot_put(scope, entry, "open", mark->open);
    ingot_put_text(scope, entry, "identity", has_table(ctx) ? ctx->existing->identity : NULL);

    /* The entry under an earlier name would be out of date if the sink got that name back. */
    ingot_value *all = mark->from_table ? ingot_new_value(scope, INGOT_MAPPING)
                                        : ingot_copy_value(scope, ingot_get(state, "watermarks"));
    ingot_put(scope, all, ctx->model, entry);
    ingot_put(scope, state, "watermarks", all);
    ingot_report_text(ctx, "watermark", mark->value);
}
