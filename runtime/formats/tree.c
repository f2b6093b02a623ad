#include "formats/tree.h"

#include "plugin/options.h"

ingot_value *tree_new(ingot_scope *scope, int32_t type, ingot_place place)
{
    ingot_value *value = ingot_new_value(scope, type);
    value->place = place;
    value->key_place = place;
    return value;
}

void tree_put_text(ingot_scope *scope, ingot_value *mapping, const char *key, const char *text,
                   ingot_place place)
{
    ingot_value *value = tree_new(scope, INGOT_TEXT, place);
    value->text = text;
    ingot_put(scope, mapping, key, text != NULL ? value : NULL);
}

ingot_value *tree_ensure(ingot_scope *scope, ingot_value *mapping, const char *key, int32_t type)
{
    if (ingot_get(mapping, key) == NULL) {
        ingot_put(scope, mapping, key, tree_new(scope, type, mapping->place));
    }
    return options_entry(mapping, key);
}

void tree_rename(ingot_value *mapping, const char *key, const char *new_key)
{
    ingot_value *entry = options_entry(mapping, key);
    if (entry != NULL && ingot_get(mapping, new_key) == NULL) {
        entry->key = new_key;
    }
}

ingot_values tree_items(ingot_scope *scope, const ingot_value *value)
{
    ingot_values items = {0};
    if (value != NULL && value->type == INGOT_SEQUENCE) {
        return value->items;
    }
    if (value != NULL && value->type != INGOT_NULL) {
        INGOT_PUSH(scope, items, (ingot_value *)value);
    }
    return items;
}

ingot_value *tree_add_audit(ingot_scope *scope, ingot_value *owner, const char *name,
                            const char *label, bool blocks, ingot_place place)
{
    ingot_value *audit = tree_new(scope, INGOT_CALL, place);
    audit->text = name;
    tree_put_text(scope, audit, "name", label, place);
    tree_put_text(scope, audit, "severity", blocks ? "error" : "warn", place);
    ingot_value *audits = tree_ensure(scope, owner, "audits", INGOT_SEQUENCE);
    INGOT_PUSH(scope, audits->items, audit);
    return audit;
}

ingot_names tree_keys(ingot_scope *scope, const ingot_value *mapping)
{
    ingot_names keys = {0};
    for (size_t i = 0; mapping != NULL && i < mapping->items.count; i++) {
        if (mapping->items.items[i]->key != NULL) {
            INGOT_PUSH(scope, keys, mapping->items.items[i]->key);
        }
    }
    return keys;
}

const char *tree_replace_text(ingot_scope *scope, const char *text, const char *old,
                              const char *replacement)
{
    ingot_buffer result = ingot_new_buffer(scope);
    for (const char *at = strstr(text, old); at != NULL; at = strstr(text, old)) {
        ingot_append_bytes(&result, text, (size_t)(at - text));
        ingot_append(&result, replacement);
        text = at + strlen(old);
    }
    ingot_append(&result, text);
    return result.text;
}

void tree_place_all(ingot_value *value, ingot_place place)
{
    value->place = place;
    value->key_place = place;
    for (size_t i = 0; i < value->items.count; i++) {
        tree_place_all(value->items.items[i], place);
    }
}
