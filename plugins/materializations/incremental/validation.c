#include "validation.h"

#include <stdlib.h>

#include "header.h"

/* Refuses a key that was set, to other than its default, without what it `needs`. */
static ingot_status refuse_unless(const ingot_definition *definition, const char *key,
                                  const char *needs)
{
    const char *fallback = NULL;
    for (const ingot_option *option = header_options; option->name != NULL; option++) {
        fallback = ingot_equal(option->name, key) ? option->fallback : fallback;
    }
    if (!header_sets(definition->options, key) ||
        (fallback != NULL && ingot_is(definition->options, key, fallback))) {
        return INGOT_OK;
    }
    refuse_key(definition->scope, definition->options, key, "%s needs `%s`", key, needs);
    return ingot_hint(definition->scope, "add that to the header, or remove %s", key);
}

static ingot_status check_strategy(const ingot_definition *definition, const header *model)
{
    ingot_scope *scope = definition->scope;
    const ingot_value *options = definition->options;
    const bool keyed = definition->unique_key.count > 0;
    if (model->strategy == INGOT_WRITE_MERGE && !keyed) {
        refuse_key(scope, options, "incremental_strategy", "a merge needs a unique_key");
        return ingot_hint(scope, "add `unique_key [...]`: the columns that identify a row");
    }
    if (model->strategy == INGOT_WRITE_DELETE_INSERT && !keyed && model->cursor == NULL) {
        refuse_key(scope, options, "incremental_strategy",
                   "delete_insert needs a cursor or a unique_key");
        return ingot_hint(scope, "add one, to say which rows a run replaces");
    }
    if (model->strategy != INGOT_WRITE_MERGE) {
        INGOT_TRY(refuse_unless(definition, "merge_exclude_columns", "incremental_strategy merge"));
    }
    const ingot_names excluded = model->excluded;
    for (size_t i = 0; i < excluded.count; i++) {
        if (ingot_contains(&definition->unique_key, excluded.items[i])) {
            refuse_key(scope, options, "merge_exclude_columns",
                       "column \"%s\" is in both unique_key and merge_exclude_columns",
                       excluded.items[i]);
            return ingot_hint(scope, "remove it here: a merge never updates its key");
        }
    }
    return ingot_equal(model->strategy_name, "append")
               ? INGOT_OK
               : refuse_unless(definition, "append_cursor_inclusive",
                               "incremental_strategy append");
}

static ingot_status check_no_cursor(const ingot_definition *definition)
{
    static const char *const keys[] = {
        "cursor_type",  "cursor_grain", "cursor_inputs",           "cursor_watermark_mode",
        "cursor_start", "cursor_end",   "append_cursor_inclusive", "incremental_mode",
        "lookback"};
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        INGOT_TRY(refuse_unless(definition, keys[i], "cursor"));
    }
    if (definition->uses_cursor) {
        refuse_key(definition->scope, definition->options, "materialized",
                   "model \"%s\" uses __cursor_start() or __cursor_end() and has no cursor",
                   definition->model);
        return ingot_hint(definition->scope, "add `cursor` to its header");
    }
    return INGOT_OK;
}

static ingot_status check_inputs(const ingot_definition *definition, const ingot_cursor *cursor)
{
    ingot_scope *scope = definition->scope;
    bool has_end = cursor->inputs.count == 0 || cursor->follows_clock;
    for (size_t i = 0; i < cursor->inputs.count; i++) {
        const ingot_cursor_input *input = cursor->inputs.items[i];
        has_end |= input->watermark;
        if (!ingot_contains(&definition->inputs, input->name)) {
            ingot_fail_at(scope, input->place, "invalid_option",
                          "cursor input \"%s\" is not an input of the query", input->name);
            return ingot_suggest(scope, input->name, &definition->inputs);
        }
    }
    if (!has_end) {
        refuse_key(scope, definition->options, "cursor_inputs",
                   "no cursor input has the role watermark");
        return ingot_hint(scope, "give it to the input whose greatest value ends the window");
    }
    const bool generated = definition->inputs.count == 0 && cursor->follows_clock;
    if (generated && cursor->floor == NULL) {
        refuse_key(scope, definition->options, "microbatch_strategy",
                   "a rolling_window without inputs needs `cursor_start`");
        return ingot_hint(scope, "add the value at which its first batch starts");
    }
    return INGOT_OK;
}

static ingot_status check_cursor(const ingot_definition *definition, const ingot_cursor *cursor)
{
    ingot_scope *scope = definition->scope;
    const ingot_value *options = definition->options;
    if (cursor->exclusive && cursor->lookback.count > 0 && header_sets(options, "lookback")) {
        refuse_key(scope, options, "lookback",
                   "lookback contradicts `append_cursor_inclusive false`");
        return ingot_hint(scope, "remove one of them");
    }
    if (cursor->floor != NULL && cursor->ceiling != NULL &&
        (cursor->type == INGOT_CURSOR_INTEGER
             ? strtold(cursor->floor, NULL) >= strtold(cursor->ceiling, NULL)
             : strncmp(cursor->floor, cursor->ceiling, strlen("2026-04-01")) > 0 ||
                   ingot_equal(cursor->floor, cursor->ceiling))) {
        refuse_key(scope, options, "cursor_end",
                   "cursor_end \"%s\" is not after cursor_start \"%s\"", cursor->ceiling,
                   cursor->floor);
        return ingot_hint(scope, "rows are read from cursor_start until just before cursor_end");
    }
    return check_inputs(definition, cursor);
}

static ingot_status check_batch_size(const ingot_definition *definition, const ingot_cursor *cursor)
{
    ingot_scope *scope = definition->scope;
    const ingot_value *options = definition->options;
    const char *size = ingot_get_text(options, "batch_size", NULL);
    if (cursor->batch_size.count == 0) {
        refuse_key(scope, options, size == NULL ? "incremental_mode" : "batch_size",
                   "a microbatch model needs a batch_size of at least 1 or 1s");
        return ingot_hint(scope,
                          "write such as `batch_size 1d`, or a number for an integer cursor");
    }
    int64_t count = 0;
    if (cursor->type != INGOT_CURSOR_INTEGER &&
        ingot_grain_of(cursor->batch_size.duration, &count) == INGOT_GRAIN_NONE) {
        refuse_key(scope, options, "batch_size",
                   "batch_size \"%s\" is not a whole number of months or of seconds", size);
        return ingot_hint(scope, "write such as 1mo, 10d or 90m");
    }
    return INGOT_OK;
}

ingot_status validate_incremental(ingot_definition *definition)
{
    header model;
    INGOT_TRY(header_read(definition->scope, definition->options, &model));
    INGOT_TRY(check_strategy(definition, &model));
    if (!ingot_get_boolean(definition->options, "full_refresh", false)) {
        definition->traits |= INGOT_ACCUMULATES;
    }
    if (!ingot_get_boolean(definition->options, "full_refresh", true)) {
        definition->traits |= INGOT_NEVER_REBUILT;
    }
    INGOT_TRY(model.cursor == NULL ? check_no_cursor(definition)
                                   : check_cursor(definition, model.cursor));
    if (model.microbatch && model.cursor != NULL) {
        definition->traits |= INGOT_FOLLOWS_PROMOTION_MODE;
        return check_batch_size(definition, model.cursor);
    }
    INGOT_TRY(refuse_unless(definition, "batch_size", "incremental_mode microbatch"));
    return refuse_unless(definition, "microbatch_strategy", "incremental_mode microbatch");
}
