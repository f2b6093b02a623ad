#include "base/value.h"

#include <cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/scope.h"
#include "base/text.h"

ingot_value *value_new(ingot_scope *scope, int32_t type)
{
    return INGOT_MAKE(scope, ingot_value, .type = type);
}

ingot_value *value_copy(ingot_scope *scope, const ingot_value *value)
{
    if (value == NULL) {
        return NULL;
    }
    ingot_value *copy = INGOT_CLONE(scope, ingot_value, value);
    copy->text = ingot_copy(scope, value->text);
    copy->key = ingot_copy(scope, value->key);
    copy->place.file = ingot_copy(scope, value->place.file);
    copy->key_place.file = ingot_copy(scope, value->key_place.file);
    copy->items = (ingot_values){0};
    for (size_t i = 0; i < value->items.count; i++) {
        INGOT_PUSH(scope, copy->items, value_copy(scope, value->items.items[i]));
    }
    return copy;
}

void value_put(ingot_scope *scope, ingot_value *mapping, const char *key, const ingot_value *value)
{
    ingot_values *entries = &mapping->items;
    size_t at = 0;
    while (at < entries->count && !ingot_equal(entries->items[at]->key, key)) {
        at++;
    }
    if (value == NULL) {
        if (at < entries->count) {
            entries->count--;
            memmove(entries->items + at, entries->items + at + 1,
                    (entries->count - at) * sizeof(ingot_value *));
        }
        return;
    }
    ingot_value *entry = INGOT_CLONE(scope, ingot_value, value);
    entry->key = ingot_copy(scope, key);
    if (at < entries->count) {
        entries->items[at] = entry;
    } else {
        INGOT_PUSH(scope, *entries, entry);
    }
}

static bool is_json_number(const char *text)
{
    text += *text == '-';
    if (!isdigit((unsigned char)text[0]) || (text[0] == '0' && isdigit((unsigned char)text[1]))) {
        return false;
    }
    char *end = NULL;
    strtod(text, &end);
    const char *point = strchr(text, '.');
    return *end == '\0' && strpbrk(text, "xX") == NULL &&
           (point == NULL || isdigit((unsigned char)point[1]));
}

/* Programs match on these fields, so a password that is a common word must not mask them. */
static bool is_structural(const ingot_value *value)
{
    static const char *const keys[] = {
        "action",     "code",        "column",    "connection",   "end",           "file",
        "flags",      "input",       "kind",      "materialized", "missed_audits", "model",
        "name",       "outcome",     "parents",   "project",      "refresh",       "relation",
        "report",     "reread_from", "run_id",    "schema",       "sqlstate",      "start",
        "started_at", "status",      "table",     "tags",         "target",        "task",
        "version",    "view",        "watermark", "write_path"};
    for (size_t i = 0; value->key != NULL && i < INGOT_COUNT(keys); i++) {
        if (strcmp(value->key, keys[i]) == 0) {
            return true;
        }
    }
    return false;
}

typedef enum masking { MASK_NOTHING, MASK_MESSAGES, MASK_EVERYTHING } masking;

/* A row's keys are the user's column names, so none of them exempts its value from masking. */
static masking masking_of(const ingot_value *item, masking outer)
{
    if (outer != MASK_MESSAGES) {
        return outer;
    }
    return ingot_equal(item->key, "bad_rows") ? MASK_EVERYTHING
           : is_structural(item)              ? MASK_NOTHING
                                              : MASK_MESSAGES;
}

/* cJSON's numbers are doubles, so ours pass through it as raw text. */
static cJSON *to_node(ingot_scope *scope, const ingot_value *value, masking mask)
{
    switch (value == NULL ? INGOT_NULL : value->type) {
    case INGOT_NULL:
        return cJSON_CreateNull();
    case INGOT_BOOLEAN:
        return cJSON_CreateBool(value->boolean);
    case INGOT_INTEGER:
        return cJSON_CreateRaw(ingot_format(scope, "%lld", (long long)value->integer));
    case INGOT_REAL:
        return value->text != NULL && is_json_number(value->text) ? cJSON_CreateRaw(value->text)
                                                                  : cJSON_CreateNumber(value->real);
    case INGOT_TEXT:
        return cJSON_CreateString(mask != MASK_NOTHING ? ingot_redact(scope, value->text)
                                                       : value->text);
    default:
        break;
    }
    const bool keyed =
        value->type == INGOT_MAPPING ||
        (value->items.count > 0 && value->type == INGOT_CALL && value->items.items[0]->key != NULL);
    cJSON *node = must_have(keyed ? cJSON_CreateObject() : cJSON_CreateArray());
    for (size_t i = 0; i < value->items.count; i++) {
        const ingot_value *item = value->items.items[i];
        cJSON *child = must_have(to_node(scope, item, masking_of(item, mask)));
        if (keyed) {
            cJSON_AddItemToObject(node, item->key != NULL ? item->key : "", child);
        } else {
            cJSON_AddItemToArray(node, child);
        }
    }
    if (value->type != INGOT_CALL) {
        return node;
    }
    cJSON *call = must_have(cJSON_CreateObject());
    cJSON_AddItemToObject(call, value->text, node);
    return call;
}

static const char *print(ingot_scope *scope, const ingot_value *value, bool public)
{
    cJSON *root = must_have(to_node(scope, value, public ? MASK_MESSAGES : MASK_NOTHING));
    char *printed = must_have(public ? cJSON_Print(root) : cJSON_PrintUnformatted(root));
    const char *json = ingot_copy(scope, printed);
    cJSON_free(printed);
    cJSON_Delete(root);
    return json;
}

const char *value_to_json(ingot_scope *scope, const ingot_value *value)
{
    return print(scope, value, false);
}

const char *value_to_public_json(ingot_scope *scope, const ingot_value *value)
{
    return print(scope, value, true);
}

/* Reads the next number of a valid document, and keeps its digits as they were written. */
static ingot_value *read_number(ingot_scope *scope, const char **cursor)
{
    const char *at = *cursor;
    for (bool quoted = false; quoted || (*at != '-' && !isdigit((unsigned char)*at)); at++) {
        quoted ^= *at == '"';
        at += *at == '\\';
    }
    const size_t length = strspn(at, "+-.0123456789eE");
    *cursor = at + length;

    ingot_value *number = value_new(scope, INGOT_REAL);
    number->text = ingot_copy_bytes(scope, at, length);
    number->real = strtod(number->text, NULL);
    char *end = NULL;
    errno = 0;
    const long long integer = strtoll(number->text, &end, 10);
    return errno == 0 && *end == '\0' ? ingot_new_integer(scope, integer) : number;
}

/* cJSON keeps only a double, so `cursor` follows along in the text to find each number's digits. */
static ingot_value *from_node(ingot_scope *scope, const cJSON *node, const char **cursor)
{
    if (cJSON_IsNumber(node)) {
        return read_number(scope, cursor);
    }
    if (cJSON_IsBool(node)) {
        return ingot_new_boolean(scope, cJSON_IsTrue(node));
    }
    if (!cJSON_IsArray(node) && !cJSON_IsObject(node)) {
        return ingot_new_text(scope, node->valuestring);
    }
    ingot_value *value = value_new(scope, cJSON_IsArray(node) ? INGOT_SEQUENCE : INGOT_MAPPING);
    for (const cJSON *child = node->child; child != NULL; child = child->next) {
        ingot_value *item = from_node(scope, child, cursor);
        item->key = ingot_copy(scope, child->string);
        INGOT_PUSH(scope, value->items, item);
    }
    return value;
}

/* Finds \u0000, at which cJSON would cut a string short. In a valid document, every backslash
 * starts an escape. */
static const char *find_escaped_nul(const char *text)
{
    const char *at = strchr(text, '\\');
    while (at != NULL && !text_starts_with(at, "\\u0000")) {
        at = strchr(at + 2, '\\');
    }
    return at;
}

ingot_status value_from_json(ingot_scope *scope, const char *text, ingot_value **value)
{
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, true);
    if (root == NULL) {
        return ingot_fail(scope, "invalid_json", "invalid JSON at character %zu",
                          text_count_characters(text, (size_t)(end - text)) + 1);
    }
    const char *nul = find_escaped_nul(text);
    if (nul != NULL) {
        cJSON_Delete(root);
        return ingot_fail(scope, "invalid_json", "a string holds a NUL at character %zu",
                          text_count_characters(text, (size_t)(nul - text)) + 1);
    }
    *value = from_node(scope, root, &text);
    cJSON_Delete(root);
    return INGOT_OK;
}
