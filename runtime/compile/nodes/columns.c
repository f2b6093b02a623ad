#include "compile/nodes/columns.h"

#include <ingot/tokens.h>

#include <strings.h>

#include "compile/nodes/accumulation.h"
#include "sql/lexer.h"
#include "sql/literal.h"

static const ingot_option column_options[] = {
    INGOT_OPTION("name", INGOT_OPTION_TEXT),        INGOT_OPTION("type", INGOT_OPTION_TEXT),
    INGOT_OPTION("nullable", INGOT_OPTION_BOOLEAN), INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_OPTION("audits", INGOT_OPTION_SEQUENCE),  INGOT_END_OF_OPTIONS,
};

static bool is_type(const char *text)
{
    int depth = 0;
    ingot_token token = lexer_next(text);
    for (; token.kind != INGOT_TOKEN_END && depth >= 0; token = lexer_next(token_end(token))) {
        const char *allowed = depth > 0 ? "()[].,-" : "([.";
        if (token.unterminated || token.kind == INGOT_TOKEN_COMMENT ||
            (token.kind == INGOT_TOKEN_STRING && depth == 0) ||
            (token.kind == INGOT_TOKEN_SYMBOL && strchr(allowed, *token.start) == NULL)) {
            return false;
        }
        depth += ingot_token_nesting(token);
    }
    const int32_t first = lexer_next_code(text).kind;
    return depth == 0 && (first == INGOT_TOKEN_WORD || first == INGOT_TOKEN_QUOTED_NAME);
}

ingot_status columns_check_type(ingot_scope *scope, const ingot_value *type)
{
    if (type->type == INGOT_TEXT && is_type(type->text)) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, type->place, "invalid_option", "%s is not a type",
                  literal_describe(scope, type));
    return ingot_hint(scope, "write it as in a CAST, such as DECIMAL(10,2); inside YAML's { }, a "
                             "type with a comma needs quotes");
}

/* A column's options, however it was written: `id (type X)`, `id: X`, `{name: id}` or `id`. */
static ingot_value *options_of(ingot_scope *scope, ingot_value *item, bool keyed)
{
    if (item->type == INGOT_MAPPING) {
        return item;
    }
    ingot_value *options =
        INGOT_MAKE(scope, ingot_value, .type = INGOT_MAPPING, .place = item->place);
    if (item->type == INGOT_CALL && !keyed) {
        options->items = ingot_copy_value(scope, item)->items;
        ingot_put_text(scope, options, "name", item->text);
    } else {
        ingot_put(scope, options, keyed ? "type" : "name", item);
    }
    return options;
}

/* In YAML's `{type: DECIMAL(10,2)}` the comma ends the value, and leaves a key "2)". */
static void mend_split_type(ingot_scope *scope, ingot_value *options)
{
    for (size_t i = 0; i + 1 < options->items.count; i++) {
        ingot_value *type = options->items.items[i];
        const ingot_value *rest = options->items.items[i + 1];
        if (ingot_equal(type->key, "type") && type->type == INGOT_TEXT && !type->quoted &&
            !is_type(type->text) && rest->type == INGOT_NULL && rest->key != NULL) {
            const char *whole = ingot_format(scope, "%s,%s", type->text, rest->key);
            if (is_type(whole)) {
                type->text = whole;
                ingot_put(scope, options, rest->key, NULL);
            }
        }
    }
}

static ingot_status add_column(const compiler *self, draft *made, const ingot_value *options,
                               const char *name, ingot_place place)
{
    ingot_scope *scope = self->scope;
    if (name == NULL) {
        return ingot_fail_at(scope, place, "missing_key", "a column of %s has no name",
                             draft_title(self, made));
    }
    const ingot_value *type = ingot_get(options, "type");
    INGOT_TRY(type == NULL ? INGOT_OK : columns_check_type(scope, type));
    INGOT_PUSH(scope, made->node.columns,
               INGOT_MAKE(scope, ingot_column, .name = name, .place = place,
                          .type = type == NULL ? NULL : type->text,
                          .not_null = !ingot_get_boolean(options, "nullable", true),
                          .comment = compiler_read_description(self, options)));
    INGOT_PUSH(scope, made->column_audits, options_entry((ingot_value *)options, "audits"));
    return INGOT_OK;
}

static ingot_status check_repeats(ingot_scope *scope, const ingot_columns *columns)
{
    ingot_map *seen = ingot_new_map(scope);
    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *column = columns->items[i];
        if (ingot_map_get(scope, seen, column->name) != NULL) {
            return ingot_fail_at(scope, column->place, "repeated_key",
                                 "column \"%s\" is declared twice", column->name);
        }
        ingot_map_put(scope, seen, column->name, column);
    }
    return INGOT_OK;
}

void columns_read(const compiler *self, draft *made)
{
    ingot_scope *scope = self->scope;
    const ingot_value *declared = ingot_get(made->header, "columns");
    if (declared == NULL) {
        return;
    }
    const bool keyed = declared->type == INGOT_MAPPING;
    if (!keyed && declared->type != INGOT_SEQUENCE) {
        ingot_fail_at(scope, declared->place, "invalid_option",
                      "\"columns\" must be a map or a list, not %s",
                      literal_describe(scope, declared));
        compiler_check(self, ingot_hint(scope, "write `columns (id (type BIGINT), ...)`"));
        return;
    }
    for (size_t i = 0;
         i < declared->items.count && !diagnostics_is_full(self->found, declared->place.file);
         i++) {
        ingot_value *item = declared->items.items[i];
        ingot_value *options = options_of(scope, item, keyed);
        mend_split_type(scope, options);
        if (options_check_table(scope, column_options, "a column", options, self->found)) {
            compiler_check(self,
                           add_column(self, made, options,
                                      keyed ? item->key : ingot_get_text(options, "name", NULL),
                                      keyed ? item->key_place : ingot_place_of(options, "name")));
        }
    }
    if (!keyed) {
        compiler_check(self, check_repeats(scope, &made->node.columns));
    }
}

/* Merging with the defaults */

/* A copy of a column's options, with its name among them. */
static ingot_value *named_options(ingot_scope *scope, const ingot_value *item, bool keyed)
{
    ingot_value *options = options_of(scope, ingot_copy_value(scope, item), keyed);
    if (keyed) {
        ingot_put(scope, options, "name",
                  INGOT_MAKE(scope, ingot_value, .type = INGOT_TEXT, .text = item->key,
                             .quoted = true, .place = item->key_place));
    }
    options->key = NULL;
    return options;
}

static bool have_same_name(const ingot_value *left, const ingot_value *right)
{
    const ingot_value *first = literal_find(left, "name");
    const ingot_value *second = literal_find(right, "name");
    return first != NULL && second != NULL && first->text != NULL && second->text != NULL &&
           strcasecmp(first->text, second->text) == 0;
}

/* Gives `column` the options of `lower` that it lacks, and the audits of both. */
static void inherit_options(ingot_scope *scope, ingot_value *column, ingot_value *lower)
{
    for (size_t i = 0; i < lower->items.count; i++) {
        ingot_value *entry = lower->items.items[i];
        ingot_value *own = (ingot_value *)literal_find(column, entry->key);
        if (own == NULL) {
            INGOT_PUSH(scope, column->items, entry);
        } else if (strcasecmp(entry->key, "audits") == 0) {
            ingot_value *both[] = {lower, column};
            const ingot_value sum = *accumulation_sum(scope, &(ingot_values){both, 2, 0}, own);
            *own = sum;
        }
    }
}

/* A column replaces one of the same name from a lower layer. A repeat within one layer stays, so
 * that it is reported. */
static void add_layer(ingot_scope *scope, ingot_value *sum, const ingot_value *declared)
{
    const size_t inherited = sum->items.count;
    bool *is_taken = ingot_allocate(scope, inherited + 1);
    for (size_t i = 0; i < declared->items.count; i++) {
        ingot_value *column =
            named_options(scope, declared->items.items[i], declared->type == INGOT_MAPPING);
        size_t at = 0;
        while (at < inherited && (is_taken[at] || !have_same_name(sum->items.items[at], column))) {
            at++;
        }
        if (at == inherited) {
            INGOT_PUSH(scope, sum->items, column);
        } else {
            inherit_options(scope, column, sum->items.items[at]);
            sum->items.items[at] = column;
            is_taken[at] = true;
        }
    }
}

ingot_value *columns_merge(ingot_scope *scope, const ingot_values *layers, ingot_value *highest)
{
    ingot_value *sum = INGOT_MAKE(scope, ingot_value, .type = INGOT_SEQUENCE, .key = highest->key,
                                  .place = highest->place, .key_place = highest->key_place);
    for (size_t i = 0; i < layers->count; i++) {
        ingot_value *entry = (ingot_value *)literal_find(layers->items[i], highest->key);
        if (entry == NULL) {
            continue;
        }
        if (entry == highest && sum->items.count == 0) {
            return highest;
        }
        if (entry->type != INGOT_NULL && entry->type != INGOT_MAPPING &&
            entry->type != INGOT_SEQUENCE) {
            return entry; /* The entry has the wrong type, which columns_read will report. */
        }
        sum->items.count = entry->items.count == 0 ? 0 : sum->items.count;
        add_layer(scope, sum, entry);
    }
    return sum->items.count > 0 ? sum : highest;
}
