#include "header.h"

#include <errno.h>
#include <stdlib.h>

const ingot_option header_options[] = {
    INGOT_OPTION("incremental_strategy", INGOT_OPTION_TEXT, .choices = "append delete_insert merge",
                 .help = "How rows are written. By default merge with a unique_key, else "
                         "delete_insert with a cursor, else append."),
    INGOT_OPTION("cursor", INGOT_OPTION_TEXT,
                 .help = "The output column that says which rows a run reads."),
    INGOT_OPTION("cursor_type", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = "timestamp integer",
                 .help = "By default that of the column. A date is a timestamp."),
    INGOT_OPTION("cursor_grain", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = "second minute hour day week month quarter year",
                 .help = "What a window is rounded to."),
    INGOT_OPTION("cursor_inputs", INGOT_OPTION_MAPPING, .flags = INGOT_NOT_LOGIC,
                 .help = "(input column, ...) or (input (column c, roles [filter, watermark]))."),
    INGOT_OPTION("cursor_watermark_mode", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = "all any", .fallback = "all",
                 .help = "End the window with the slowest input, or with the fastest."),
    INGOT_OPTION("cursor_start", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .help = "No window starts before this value."),
    INGOT_OPTION("cursor_end", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .help = "Every window ends before this value."),
    INGOT_OPTION("lookback", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .help = "How far back each run reads again: a duration or a number."),
    INGOT_OPTION("append_cursor_inclusive", INGOT_OPTION_BOOLEAN, .flags = INGOT_NOT_LOGIC,
                 .fallback = "true",
                 .help = "False makes an append read only rows strictly past the cursor."),
    INGOT_OPTION("merge_exclude_columns", INGOT_OPTION_NAMES,
                 .help = "Columns that an update leaves alone."),
    INGOT_OPTION("on_schema_change", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = INGOT_SCHEMA_POLICIES, .fallback = "append_new_columns",
                 .help = "What to do when the query's columns differ from the table's."),
    INGOT_OPTION(
        "replay_on_change", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC, .fallback = "check",
        .help = "What a new version applies to: forward, full, or such as bounded-14d. check is "
                "forward unless that would change stored values."),
    INGOT_OPTION("replay_on_schema_change", INGOT_OPTION_MAPPING, .flags = INGOT_NOT_LOGIC,
                 .help = "The same for add_column and type_change, as in (add_column full)."),
    INGOT_OPTION("full_refresh", INGOT_OPTION_BOOLEAN, .flags = INGOT_NOT_LOGIC,
                 .help = "False ignores --full-refresh; true rebuilds on every run."),
    INGOT_OPTION("incremental_mode", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = "full microbatch", .fallback = "full",
                 .help = "Write the full window at once, or batch by batch."),
    INGOT_OPTION("batch_size", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .help = "The length of a microbatch: a duration or a number."),
    INGOT_OPTION("microbatch_strategy", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = "watermark rolling_window", .fallback = "watermark",
                 .help = "Follow the inputs, or the time of the run."),
    INGOT_END_OF_OPTIONS,
};

bool header_sets(const ingot_value *options, const char *key)
{
    const ingot_value *entry = ingot_get(options, key);
    return entry != NULL && ingot_equal(entry->place.file, options->place.file);
}

/* An option that suits only one type of cursor decides the type, unless an earlier one has. */
static ingot_status imply_type(ingot_scope *scope, const ingot_value *options, const char *key,
                               int32_t type, ingot_cursor *cursor)
{
    if (cursor->type != INGOT_CURSOR_INFERRED && cursor->type != type) {
        refuse_key(scope, options, key, "%s \"%s\" does not suit %s cursor", key,
                   ingot_get_text(options, key, ""),
                   type == INGOT_CURSOR_INTEGER ? "a timestamp" : "an integer");
        return ingot_hint(scope, "a timestamp cursor takes dates, a grain and durations such as "
                                 "1d; an integer cursor takes whole numbers");
    }
    cursor->type = type;
    return INGOT_OK;
}

static ingot_status read_distance(ingot_scope *scope, const ingot_value *options, const char *key,
                                  const char *text, ingot_cursor *cursor, ingot_distance *distance)
{
    if (text == NULL || ingot_equal(text, "0")) {
        return INGOT_OK;
    }
    if (ingot_parse_duration(scope, text, &distance->duration)) {
        const ingot_duration length = distance->duration;
        distance->count =
            (length.months * 30 + length.days) * 86400 + length.microseconds / 1000000;
        return INGOT_OK;
    }
    errno = 0;
    distance->count = strtoll(text, NULL, 10);
    if (!ingot_is_cursor_value(text, INGOT_CURSOR_INTEGER) || distance->count < 0 || errno != 0) {
        refuse_key(scope, options, key, "invalid value \"%s\" for %s", text, key);
        return ingot_hint(scope, "write a duration such as 1d12h, or a positive whole number");
    }
    return imply_type(scope, options, key, INGOT_CURSOR_INTEGER, cursor);
}

static ingot_status read_limit(ingot_scope *scope, const ingot_value *options, const char *key,
                               ingot_cursor *cursor, const char **limit)
{
    *limit = ingot_get_text(options, key, NULL);
    if (*limit == NULL) {
        return INGOT_OK;
    }
    for (int32_t type = INGOT_CURSOR_TIMESTAMP; type <= INGOT_CURSOR_INTEGER; type++) {
        if (ingot_is_cursor_value(*limit, type)) {
            return imply_type(scope, options, key, type, cursor);
        }
    }
    refuse_key(scope, options, key, "invalid value \"%s\" for %s", *limit, key);
    return ingot_hint(scope, "write 2026-04-01, \"2026-04-01 09:30:00\" or a whole number");
}

static ingot_status read_roles(ingot_scope *scope, const ingot_value *entry,
                               ingot_cursor_input *input)
{
    const ingot_names roles = ingot_get_names(scope, entry, "roles");
    if (ingot_get(entry, "roles") == NULL) {
        return INGOT_OK;
    }
    input->filtered = ingot_contains(&roles, "filter");
    input->watermark = ingot_contains(&roles, "watermark");
    if (roles.count == 0 || roles.count != (size_t)input->filtered + (size_t)input->watermark) {
        refuse_key(scope, entry, "roles", "invalid roles for cursor input \"%s\"", input->name);
        return ingot_hint(scope, "list filter, watermark or both");
    }
    return INGOT_OK;
}

static ingot_status read_input(ingot_scope *scope, const ingot_value *entry, ingot_cursor *cursor)
{
    ingot_cursor_input *input =
        INGOT_MAKE(scope, ingot_cursor_input, .name = entry->key, .column = entry->text,
                   .watermark = true, .place = entry->place);
    if (entry->type == INGOT_MAPPING) {
        input->column = ingot_get_text(entry, "column", NULL);
        for (size_t i = 0; i < entry->items.count; i++) {
            const ingot_value *item = entry->items.items[i];
            if (!ingot_equal(item->key, "column") && !ingot_equal(item->key, "roles")) {
                ingot_fail_at(scope, item->key_place, "invalid_option",
                              "unknown key \"%s\" for cursor input \"%s\"", item->key, entry->key);
                return ingot_hint(scope, "choose from: column, roles");
            }
        }
        INGOT_TRY(read_roles(scope, entry, input));
    }
    if (input->column == NULL || entry->type == INGOT_CALL) {
        ingot_fail_at(scope, entry->place, "invalid_option", "cursor input \"%s\" needs a column",
                      entry->key);
        return ingot_hint(scope,
                          "write `%s created_at`, or `%s (column created_at, roles [filter])`",
                          entry->key, entry->key);
    }
    INGOT_PUSH(scope, cursor->inputs, input);
    return INGOT_OK;
}

static ingot_status read_kind(ingot_scope *scope, const ingot_value *options, ingot_cursor *cursor)
{
    if (ingot_get(options, "cursor_type") != NULL) {
        cursor->type = ingot_is(options, "cursor_type", "integer") ? INGOT_CURSOR_INTEGER
                                                                   : INGOT_CURSOR_TIMESTAMP;
    }
    const bool grained =
        cursor->type != INGOT_CURSOR_INTEGER || header_sets(options, "cursor_grain");
    if (grained && ingot_get(options, "cursor_grain") != NULL) {
        cursor->grain = ingot_grain_named(ingot_get_text(options, "cursor_grain", ""));
        INGOT_TRY(imply_type(scope, options, "cursor_grain", INGOT_CURSOR_TIMESTAMP, cursor));
    }
    return cursor->follows_clock
               ? imply_type(scope, options, "microbatch_strategy", INGOT_CURSOR_TIMESTAMP, cursor)
               : INGOT_OK;
}

static ingot_status read_cursor(ingot_scope *scope, const ingot_value *options, header *model,
                                ingot_cursor *cursor)
{
    cursor->place = ingot_place_of(options, "cursor");
    cursor->follows_fastest = ingot_is(options, "cursor_watermark_mode", "any");
    cursor->follows_clock =
        model->microbatch && ingot_is(options, "microbatch_strategy", "rolling_window");
    cursor->exclusive = ingot_equal(model->strategy_name, "append") &&
                        !ingot_get_boolean(options, "append_cursor_inclusive", true);
    cursor->open_ended = true;
    cursor->strategy = model->strategy;
    cursor->rereads = !cursor->exclusive;
    INGOT_TRY(read_kind(scope, options, cursor));
    INGOT_TRY(read_limit(scope, options, "cursor_start", cursor, &cursor->floor));
    INGOT_TRY(read_limit(scope, options, "cursor_end", cursor, &cursor->ceiling));

    const char *batch = model->microbatch ? ingot_get_text(options, "batch_size", NULL) : NULL;
    const char *lookback = ingot_get_text(options, "lookback", batch);
    INGOT_TRY(read_distance(scope, options, "batch_size", batch, cursor, &cursor->batch_size));
    INGOT_TRY(read_distance(scope, options, "lookback", lookback, cursor, &cursor->lookback));

    const ingot_value *inputs = ingot_get(options, "cursor_inputs");
    for (size_t i = 0; inputs != NULL && i < inputs->items.count; i++) {
        INGOT_TRY(read_input(scope, inputs->items.items[i], cursor));
    }
    return INGOT_OK;
}

static ingot_status read_replay(ingot_scope *scope, const ingot_value *options, const char *key,
                                ingot_cursor *cursor, replay_extent *extent)
{
    const char *const bounded = "bounded-";
    const char *word =
        ingot_get(options, key) == NULL ? "forward" : ingot_get_text(options, key, "");
    extent->all = ingot_equal(word, "full");
    if (extent->all || ingot_equal(word, "forward")) {
        return INGOT_OK;
    }
    if (strncmp(word, bounded, strlen(bounded)) != 0) {
        refuse_key(scope, options, key, "invalid value \"%s\" for %s", word, key);
        return ingot_hint(scope, "choose %sforward, full, or a length such as bounded-14d",
                          ingot_equal(key, "replay_on_change") ? "check, " : "");
    }
    if (cursor->column == NULL) {
        refuse_key(scope, options, key, "a bounded replay needs a cursor");
        return ingot_hint(scope, "add `cursor`, or choose forward or full");
    }
    return read_distance(scope, options, key, word + strlen(bounded), cursor, &extent->distance);
}

static ingot_status read_replays(ingot_scope *scope, const ingot_value *options, header *model,
                                 ingot_cursor *cursor)
{
    const char *keys[] = {"add_column", "type_change"};
    const ingot_names known = {keys, INGOT_COUNT(keys), 0};
    const ingot_value *changes = ingot_get(options, "replay_on_schema_change");
    for (size_t i = 0; changes != NULL && i < changes->items.count; i++) {
        const ingot_value *entry = changes->items.items[i];
        if (!ingot_contains(&known, entry->key)) {
            const char *key = entry->key != NULL ? entry->key : "";
            ingot_fail_at(scope, entry->key_place, "unknown_key", "unknown schema change \"%s\"",
                          key);
            return ingot_suggest(scope, key, &known);
        }
    }
    INGOT_TRY(read_replay(scope, changes, "add_column", cursor, &model->on_add_column));
    INGOT_TRY(read_replay(scope, changes, "type_change", cursor, &model->on_type_change));
    model->checks_changes = ingot_is(options, "replay_on_change", "check");
    return model->checks_changes
               ? INGOT_OK
               : read_replay(scope, options, "replay_on_change", cursor, &model->on_query_change);
}

ingot_status header_read(ingot_scope *scope, const ingot_value *options, header *model)
{
    ingot_cursor *cursor =
        INGOT_MAKE(scope, ingot_cursor, .column = ingot_get_text(options, "cursor", NULL));
    const bool keyed = ingot_get_names(scope, options, "unique_key").count > 0;
    const char *keyless = cursor->column != NULL ? "delete_insert" : "append";
    *model = (header){
        .strategy_name = ingot_get_text(options, "incremental_strategy", keyed ? "merge" : keyless),
        .cursor = cursor->column != NULL ? cursor : NULL,
        .microbatch = ingot_is(options, "incremental_mode", "microbatch"),
    };
    if (ingot_equal(model->strategy_name, "merge")) {
        model->strategy = INGOT_WRITE_MERGE;
        model->excluded = ingot_get_names(scope, options, "merge_exclude_columns");
    } else if (ingot_equal(model->strategy_name, "delete_insert")) {
        model->strategy = INGOT_WRITE_DELETE_INSERT;
    } else {
        model->strategy = model->cursor != NULL ? INGOT_WRITE_APPEND_MISSING : INGOT_WRITE_APPEND;
    }
    if (model->cursor != NULL) {
        INGOT_TRY(read_cursor(scope, options, model, cursor));
    }
    return read_replays(scope, options, model, cursor);
}
