#include "strategy.h"

#define SHARES (INGOT_SHARES_DESTINATION | INGOT_ACCUMULATES)

static const strategy modes[] = {
    {MODE_APPEND, "append", .traits = SHARES},
    {MODE_REPLACE, "replace"},
    {MODE_TRUNCATE_INSERT, "truncate_insert", .needs = INGOT_CAN_UPDATE},
    {MODE_MERGE, "merge", .needs = INGOT_CAN_UPDATE, .traits = SHARES,
     .columns_key = "key_columns"},
    {MODE_DELETE_INSERT, "delete_insert", .traits = SHARES, .columns_key = "partition_by"},
    {MODE_INCREMENTAL_APPEND, "incremental_append", .traits = SHARES,
     .columns_key = "watermark_column"},
    {MODE_SCD2, "scd2", .needs = INGOT_CAN_UPDATE, .traits = INGOT_KEEPS_HISTORY,
     .columns_key = "key_columns"},
};

static ingot_status find_mode(ingot_scope *scope, const char *name, ingot_place place,
                              strategy *chosen)
{
    ingot_names names = {0};
    for (size_t i = 0; i < INGOT_COUNT(modes); i++) {
        if (ingot_equal(modes[i].name, name)) {
            *chosen = modes[i];
            return INGOT_OK;
        }
        INGOT_PUSH(scope, names, modes[i].name);
    }
    ingot_fail_at(scope, place, "invalid_option", "unknown write_strategy \"%s\"", name);
    ingot_suggest(scope, name, &names);
    return INGOT_FAILED;
}

static bool is_word(const ingot_value *value)
{
    return value->text != NULL && value->type != INGOT_CALL && value->type != INGOT_NULL;
}

static ingot_status check_option(ingot_scope *scope, const strategy *chosen,
                                 const ingot_value *entry)
{
    ingot_names keys = {0};
    INGOT_PUSH(scope, keys, "mode");
    if (chosen->columns_key != NULL) {
        INGOT_PUSH(scope, keys, chosen->columns_key);
    }
    if (chosen->mode == MODE_SCD2) {
        INGOT_PUSH(scope, keys, "valid_from_column");
        INGOT_PUSH(scope, keys, "valid_to_column");
        INGOT_PUSH(scope, keys, "is_current_column");
    }
    if (!ingot_contains(&keys, entry->key)) {
        ingot_fail_at(scope, entry->key_place, "invalid_option",
                      "unknown key \"%s\" for write_strategy \"%s\"", entry->key, chosen->name);
        return ingot_suggest(scope, entry->key, &keys);
    }

    const bool takes_list =
        ingot_equal(entry->key, "key_columns") || ingot_equal(entry->key, "partition_by");
    bool valid = is_word(entry) || entry->type == INGOT_NULL ||
                 (takes_list && entry->type == INGOT_SEQUENCE);
    for (size_t i = 0; i < entry->items.count; i++) {
        valid &= is_word(entry->items.items[i]);
    }
    return valid ? INGOT_OK
                 : ingot_fail_at(scope, entry->place, "invalid_option", "%s takes %s", entry->key,
                                 takes_list ? "a list of column names" : "one name");
}

static ingot_status check_history_names(ingot_scope *scope, const strategy *chosen)
{
    const ingot_history history = strategy_history(chosen);
    if (strcasecmp(history.valid_from, history.valid_to) == 0 ||
        strcasecmp(history.valid_from, history.is_current) == 0 ||
        strcasecmp(history.valid_to, history.is_current) == 0) {
        return ingot_fail_at(
            scope, chosen->options->place, "invalid_option",
            "valid_from_column, valid_to_column and is_current_column must differ");
    }
    return INGOT_OK;
}

ingot_status strategy_read(ingot_scope *scope, const ingot_value *header, strategy *chosen)
{
    const ingot_value *written = ingot_get(header, "write_strategy");
    const ingot_place place = ingot_place_of(header, "write_strategy");
    const ingot_value *options = written != NULL && written->type == INGOT_MAPPING ? written : NULL;
    if (written != NULL && options == NULL && !is_word(written)) {
        ingot_fail_at(scope, place, "invalid_option", "write_strategy takes a mode or a map");
        ingot_hint(scope, "write `write_strategy append`, or such as "
                          "`write_strategy (mode merge, key_columns [id])`");
        return INGOT_FAILED;
    }
    INGOT_TRY(options != NULL ? find_mode(scope, ingot_get_text(options, "mode", "append"),
                                          ingot_place_of(options, "mode"), chosen)
                              : find_mode(scope, ingot_get_text(header, "write_strategy", "append"),
                                          place, chosen));
    chosen->options = options;
    for (size_t i = 0; options != NULL && i < options->items.count; i++) {
        INGOT_TRY(check_option(scope, chosen, options->items.items[i]));
    }
    if (chosen->columns_key == NULL) {
        return INGOT_OK;
    }

    chosen->columns = ingot_get_names(scope, options, chosen->columns_key);
    if (chosen->columns.count == 0 || options == NULL) {
        ingot_fail_at(scope, place, "invalid_option", "write_strategy \"%s\" needs %s",
                      chosen->name, chosen->columns_key);
        return ingot_hint(scope, "write `write_strategy (mode %s, %s ...)`", chosen->name,
                          chosen->columns_key);
    }
    return chosen->mode == MODE_SCD2 ? check_history_names(scope, chosen) : INGOT_OK;
}

ingot_history strategy_history(const strategy *chosen)
{
    return (ingot_history){
        .size = sizeof(ingot_history),
        .keys = chosen->columns,
        .valid_from = ingot_get_text(chosen->options, "valid_from_column", "valid_from"),
        .valid_to = ingot_get_text(chosen->options, "valid_to_column", "valid_to"),
        .is_current = ingot_get_text(chosen->options, "is_current_column", "is_current"),
        .audit_current = true,
    };
}
