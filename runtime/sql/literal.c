#include "sql/literal.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "sql/place.h"

#define DIGITS "0123456789"

/* Up to this many keys, comparing every pair is cheaper than a map. */
enum { FEW_KEYS = 16 };

/* What a value counts for beside its text, so that many empty ones reach the limit too. */
enum { VALUE_WEIGHT = 32 };

static bool is_number(const char *text)
{
    text += *text == '-';
    const size_t whole = strspn(text, DIGITS);
    if (whole == 0 || (whole > 1 && text[0] == '0')) {
        return false;
    }
    text += whole;
    if (text[0] == '.' && strspn(text + 1, DIGITS) > 0) {
        text += 1 + strspn(text + 1, DIGITS);
    }
    if (text[0] == 'e' || text[0] == 'E') {
        const char *exponent = text + 1 + (text[1] == '+' || text[1] == '-');
        text = strspn(exponent, DIGITS) > 0 ? exponent + strspn(exponent, DIGITS) : text;
    }
    return *text == '\0';
}

void literal_infer_type(ingot_value *value)
{
    const char *text = value->text;
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) {
        value->type = INGOT_BOOLEAN;
        value->boolean = strcasecmp(text, "true") == 0;
    } else if (strcasecmp(text, "null") == 0) {
        value->type = INGOT_NULL;
        value->text = NULL;
    } else if (is_number(text)) {
        char *end = NULL;
        errno = 0;
        const long long integer = strtoll(text, &end, 10);
        value->type = errno == 0 && *end == '\0' ? INGOT_INTEGER : INGOT_REAL;
        value->integer = value->type == INGOT_INTEGER ? integer : 0;
        value->real = strtod(text, NULL);
    } else {
        value->type = INGOT_TEXT;
    }
}

bool literal_is_scalar(const ingot_value *value)
{
    return value->type >= INGOT_BOOLEAN && value->type <= INGOT_TEXT;
}

const char *literal_describe(ingot_scope *scope, const ingot_value *value)
{
    switch (value->type) {
    case INGOT_NULL:
        return "null";
    case INGOT_SEQUENCE:
        return "a list";
    case INGOT_MAPPING:
        return "a map";
    case INGOT_CALL:
        return ingot_format(scope, "\"%s (...)\"", value->text);
    default:
        return ingot_format(scope, "\"%s\"", value->text);
    }
}

const ingot_value *literal_find(const ingot_value *mapping, const char *key)
{
    for (size_t i = 0; mapping != NULL && i < mapping->items.count; i++) {
        const ingot_value *entry = mapping->items.items[i];
        if (entry->key != NULL && strcasecmp(entry->key, key) == 0) {
            return entry;
        }
    }
    return NULL;
}

ingot_map *literal_index(ingot_scope *scope, const ingot_value *mapping)
{
    ingot_map *entries = ingot_new_map(scope);
    for (size_t i = 0; mapping != NULL && i < mapping->items.count; i++) {
        const ingot_value *entry = mapping->items.items[i];
        if (entry->key != NULL && entry->type != INGOT_NULL) {
            ingot_map_put(scope, entries, entry->key, entry);
        }
    }
    return entries;
}

ingot_status literal_check_keys(ingot_scope *scope, const ingot_value *mapping)
{
    const ingot_values *entries = &mapping->items;
    ingot_map *seen = entries->count > FEW_KEYS ? ingot_new_map(scope) : NULL;
    for (size_t i = 0; i < entries->count; i++) {
        const ingot_value *entry = entries->items[i];
        if (entry->key == NULL) {
            continue;
        }
        const ingot_value *first = seen == NULL ? NULL : ingot_map_get(scope, seen, entry->key);
        for (size_t j = 0; seen == NULL && j < i; j++) {
            first = ingot_equal(entries->items[j]->key, entry->key) ? entries->items[j] : first;
        }
        if (first != NULL) {
            return literal_fail_repeat(scope, first, entry);
        }
        if (seen != NULL) {
            ingot_map_put(scope, seen, entry->key, entry);
        }
    }
    return INGOT_OK;
}

ingot_status literal_fail_repeat(ingot_scope *scope, const ingot_value *first,
                                 const ingot_value *second)
{
    ingot_fail_at(scope, second->key_place, "repeated_key", "key \"%s\" is repeated", second->key);
    return ingot_hint(scope, "it is also at %s; keep one", place_format(scope, first->key_place));
}

ingot_status literal_fail_nesting(ingot_scope *scope, ingot_place place)
{
    ingot_fail_at(scope, place, "limit_exceeded", "nesting is deeper than the limit of %d levels",
                  NESTING_LIMIT);
    return ingot_hint(scope, "look for a bracket that is never closed, or flatten the structure");
}

ingot_status literal_weigh(ingot_scope *scope, const ingot_value *value, int depth,
                           ingot_place place, const char *what, size_t *total)
{
    *total += value->items.count * VALUE_WEIGHT + (value->text == NULL ? 0 : strlen(value->text)) +
              (value->key == NULL ? 0 : strlen(value->key));
    if (*total > TEXT_LIMIT) {
        return literal_fail_expansion(scope, place, what);
    }
    if (depth > NESTING_LIMIT) {
        return literal_fail_nesting(scope, place);
    }
    for (size_t i = 0; i < value->items.count; i++) {
        INGOT_TRY(literal_weigh(scope, value->items.items[i], depth + 1, place, what, total));
    }
    return INGOT_OK;
}

ingot_status literal_fail_expansion(ingot_scope *scope, ingot_place place, const char *what)
{
    ingot_fail_at(scope, place, "limit_exceeded", "%s expands past the limit of %d MiB", what,
                  TEXT_LIMIT >> 20);
    return ingot_hint(scope, "move large data into a seed");
}
