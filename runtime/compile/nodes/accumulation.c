#include "compile/nodes/accumulation.h"

#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "sql/literal.h"

bool accumulation_applies(const char *key)
{
    static const char *const keys[] = {"audits",  "pre_hooks", "post_hooks",
                                       "indexes", "config",    "columns"};
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        if (strcasecmp(key, keys[i]) == 0) {
            return true;
        }
    }
    return false;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Writes a value in a canonical form, so that `a (x 1, y [2])` in a header equals `{a = {y = 2, x =
 * 1}}` in TOML. */
static const char *spell(ingot_scope *scope, const ingot_value *value)
{
    const bool wraps = value->type == INGOT_SEQUENCE ||
                       (value->type == INGOT_CALL && strcasecmp(value->text, "inline_sql") == 0);
    if (wraps && value->items.count == 1) {
        return spell(scope, value->items.items[0]);
    }
    if (literal_is_scalar(value)) {
        return ingot_sql(scope, "%L", value->text);
    }
    ingot_names parts = {0};
    for (size_t i = 0; i < value->items.count; i++) {
        const ingot_value *item = value->items.items[i];
        const char *key = item->key != NULL ? text_lower(scope, item->key) : "";
        if (!ingot_equal(key, "unique") || item->type != INGOT_BOOLEAN || item->boolean) {
            INGOT_PUSH(scope, parts, ingot_sql(scope, "%L(%s)", key, spell(scope, item)));
        }
    }
    if (value->type != INGOT_SEQUENCE && parts.count > 1) {
        qsort(parts.items, parts.count, sizeof *parts.items, compare_texts);
    }
    const char *joined = ingot_join(scope, &parts, " ");
    return value->type == INGOT_CALL
               ? ingot_sql(scope, "%L(%s)", text_lower(scope, value->text), joined)
               : joined;
}

/* Returns the text by which two items count as the same. An index that has a name goes by that. */
static const char *identity_of(ingot_scope *scope, const char *key, const ingot_value *item)
{
    if (strcasecmp(key, "config") == 0) {
        return item->key;
    }
    const ingot_value *name = strcasecmp(key, "indexes") == 0 ? literal_find(item, "name") : NULL;
    return spell(scope, name != NULL ? name : item);
}

/* An item replaces the same item from a lower layer. Repeats within one layer stay, since hooks may
 * repeat COMMIT. */
static void add_layer(ingot_scope *scope, ingot_value *sum, const ingot_values *items)
{
    ingot_map *slots = ingot_new_map(scope);
    ingot_values added = {0};
    for (size_t i = 0; i < sum->items.count; i++) {
        ingot_map_put(scope, slots, identity_of(scope, sum->key, sum->items.items[i]),
                      (const void *)&sum->items.items[i]);
    }
    for (size_t i = 0; i < items->count; i++) {
        ingot_value **slot =
            ingot_map_get(scope, slots, identity_of(scope, sum->key, items->items[i]));
        if (slot != NULL) {
            *slot = items->items[i];
        } else {
            INGOT_PUSH(scope, added, items->items[i]);
        }
    }
    for (size_t i = 0; i < added.count; i++) {
        INGOT_PUSH(scope, sum->items, added.items[i]);
    }
}

ingot_value *accumulation_sum(ingot_scope *scope, const ingot_values *layers, ingot_value *highest)
{
    const int32_t type = strcasecmp(highest->key, "config") == 0 ? INGOT_MAPPING : INGOT_SEQUENCE;
    ingot_value *sum = INGOT_MAKE(scope, ingot_value, .type = type, .key = highest->key,
                                  .place = highest->place, .key_place = highest->key_place);
    for (size_t i = 0; i < layers->count; i++) {
        ingot_value *entry = (ingot_value *)literal_find(layers->items[i], highest->key);
        if (entry == NULL) {
            continue;
        }
        if (entry->type == INGOT_NULL || (entry->type == type && entry->items.count == 0)) {
            sum->items.count = 0;
        } else if (entry->type == type) {
            add_layer(scope, sum, &entry->items);
        } else if (type == INGOT_SEQUENCE) {
            /* One item needs no brackets. */
            ingot_value *item = ingot_copy_value(scope, entry);
            item->key = NULL;
            add_layer(scope, sum, &(ingot_values){&item, 1, 0});
        } else {
            return entry; /* The entry has the wrong type, which the check of the header will
                             report. */
        }
    }
    return sum->items.count > 0 ? sum : highest;
}
