#include "plugin/options.h"

#include <strings.h>

#include "base/text.h"
#include "sql/header.h"
#include "sql/literal.h"

enum { MANY_OPTIONS = 256 };

static const struct {
    const char *name;
    const char *expected;
} types[] = {
    [INGOT_OPTION_TEXT] = {"text", "a word or a string"},
    [INGOT_OPTION_BOOLEAN] = {"boolean", "true or false"},
    [INGOT_OPTION_INTEGER] = {"integer", "a whole number"},
    [INGOT_OPTION_NUMBER] = {"number", "a number"},
    [INGOT_OPTION_DURATION] = {"duration", "a duration"},
    [INGOT_OPTION_NAMES] = {"names", "a name or a list of names"},
    [INGOT_OPTION_SEQUENCE] = {"list", "a list"},
    [INGOT_OPTION_MAPPING] = {"map", "a map"},
    [INGOT_OPTION_ANY] = {"any", "any value"},
};

const char *option_type_name(int32_t type)
{
    return types[type >= 0 && type < INGOT_OPTION_ANY ? type : INGOT_OPTION_ANY].name;
}

void options_add(ingot_scope *scope, option_list *list, const ingot_option *table)
{
    for (const ingot_option *entry = table; entry != NULL && entry->name != NULL;
         entry = (const ingot_option *)((const char *)entry + entry->size)) {
        const ingot_option *option = entry;
        if (entry->size < sizeof *entry) {
            option = memcpy(INGOT_NEW(scope, ingot_option), entry, entry->size);
        }
        INGOT_PUSH(scope, *list, option);
    }
}

const ingot_option *options_find(const option_list *options, const char *name)
{
    for (size_t i = 0; i < options->count; i++) {
        if (strcasecmp(options->items[i]->name, name) == 0) {
            return options->items[i];
        }
    }
    return NULL;
}

ingot_names options_names(ingot_scope *scope, const option_list *options)
{
    ingot_names names = {0};
    ingot_map *seen = ingot_new_map(scope);
    for (size_t i = 0; i < options->count; i++) {
        if (ingot_map_get(scope, seen, options->items[i]->name) == NULL) {
            ingot_map_put(scope, seen, options->items[i]->name, options->items[i]);
            INGOT_PUSH(scope, names, options->items[i]->name);
        }
    }
    return names;
}

/* Unquoted text may stand for a number or a boolean, if it came from a variable or is YAML's
 * `yes`. */
static void retype(ingot_value *value)
{
    if (value->type != INGOT_TEXT || value->quoted || strcasecmp(value->text, "null") == 0) {
        return;
    }
    if (strcasecmp(value->text, "yes") == 0 || strcasecmp(value->text, "on") == 0) {
        value->text = "true";
    } else if (strcasecmp(value->text, "no") == 0 || strcasecmp(value->text, "off") == 0) {
        value->text = "false";
    }
    literal_infer_type(value);
}

/* Where a name is wanted, `__ref("orders")` means `orders`. */
static void unwrap_reference(ingot_value *value)
{
    if (value->type == INGOT_CALL && text_starts_with(value->text, "__") &&
        value->items.count == 1 && value->items.items[0]->key == NULL &&
        literal_is_scalar(value->items.items[0])) {
        value->type = INGOT_TEXT;
        value->text = value->items.items[0]->text;
        value->items = (ingot_values){0};
    }
}

static void wrap_in_sequence(ingot_scope *scope, ingot_value *value)
{
    ingot_value *item = INGOT_NEW(scope, ingot_value);
    *item = *value;
    item->key = NULL;
    *value = (ingot_value){.size = sizeof *value,
                           .type = INGOT_SEQUENCE,
                           .key = value->key,
                           .place = value->place,
                           .key_place = value->key_place};
    INGOT_PUSH(scope, value->items, item);
}

/* Brings a value, or one item of a list of names, to the option's type if that loses nothing. */
static bool fit_type(ingot_scope *scope, int32_t type, ingot_value *value)
{
    ingot_duration duration;
    switch (type) {
    case INGOT_OPTION_TEXT:
    case INGOT_OPTION_NAMES:
        unwrap_reference(value);
        return literal_is_scalar(value);
    case INGOT_OPTION_BOOLEAN:
        retype(value);
        return value->type == INGOT_BOOLEAN;
    case INGOT_OPTION_INTEGER:
    case INGOT_OPTION_NUMBER:
        retype(value);
        return value->type == INGOT_INTEGER ||
               (value->type == INGOT_REAL && type == INGOT_OPTION_NUMBER);
    case INGOT_OPTION_DURATION:
        return literal_is_scalar(value) && ingot_parse_duration(scope, value->text, &duration);
    case INGOT_OPTION_SEQUENCE:
        if (value->type != INGOT_SEQUENCE) {
            wrap_in_sequence(scope, value);
        }
        return true;
    case INGOT_OPTION_MAPPING:
        return value->type == INGOT_MAPPING;
    default:
        return true;
    }
}

static ingot_status check_choice(ingot_scope *scope, const ingot_option *option, const char *owner,
                                 ingot_value *value)
{
    const char *word = value->text + strspn(value->text, " ");
    size_t length = strlen(word);
    while (length > 0 && word[length - 1] == ' ') {
        length--;
    }
    for (const char *at = option->choices; *at != '\0'; at += strspn(at, " ")) {
        const size_t choice_length = strcspn(at, " ");
        if (choice_length == length && strncasecmp(at, word, length) == 0) {
            value->text = ingot_copy_bytes(scope, at, length);
            return INGOT_OK;
        }
        at += choice_length;
    }
    const ingot_names choices = text_split(scope, option->choices, ' ');
    ingot_fail_at(scope, value->place, "invalid_option", "invalid value \"%s\" of \"%s\" for %s",
                  value->text, option->name, owner);
    ingot_suggest(scope, value->text, &choices);
    return text_nearest(scope, value->text, &choices) == NULL
               ? INGOT_FAILED
               : ingot_detail(scope, "it takes: %s", ingot_join(scope, &choices, ", "));
}

static ingot_status check_item(ingot_scope *scope, const ingot_option *option, const char *owner,
                               ingot_value *value)
{
    if (fit_type(scope, option->type, value)) {
        return option->choices != NULL && literal_is_scalar(value)
                   ? check_choice(scope, option, owner, value)
                   : INGOT_OK;
    }
    ingot_fail_at(scope, value->place, "invalid_option", "\"%s\" for %s must be %s, not %s",
                  option->name, owner, types[option->type].expected,
                  literal_describe(scope, value));
    if (option->type == INGOT_OPTION_DURATION) {
        return ingot_hint(scope, "chain the units y, mo, w, d, h, m and s, as in 90s or 1d12h");
    }
    ingot_value bare = *value;
    bare.quoted = false;
    return value->quoted && fit_type(scope, option->type, &bare)
               ? ingot_hint(scope, "remove the quotes")
               : ingot_set_hint(scope, option->help);
}

/* Indexes a long list of options, as a generic audit can have. Returns NULL if the list is short
 * enough to search. */
static const ingot_map *index_options(ingot_scope *scope, const option_list *options)
{
    ingot_map *index = options->count > MANY_OPTIONS ? ingot_new_map(scope) : NULL;
    for (size_t i = options->count; index != NULL && i-- > 0;) {
        ingot_map_put(scope, index, text_lower(scope, options->items[i]->name), options->items[i]);
    }
    return index;
}

static ingot_status check_entry(ingot_scope *scope, const option_list *options,
                                const ingot_map *index, const char *owner, ingot_value *entry)
{
    if (entry->key == NULL) {
        ingot_fail_at(scope, entry->place, "invalid_option", "%s has no key for %s",
                      literal_describe(scope, entry), owner);
        return ingot_hint(scope, "write `key value`; a list is [a, b]");
    }
    const ingot_option *option = index != NULL
                                     ? ingot_map_get(scope, index, text_lower(scope, entry->key))
                                     : options_find(options, entry->key);
    if (option == NULL) {
        const ingot_names names = options_names(scope, options);
        ingot_fail_at(scope, entry->key_place.file != NULL ? entry->key_place : entry->place,
                      "unknown_key", "unknown key \"%s\" for %s", entry->key, owner);
        return ingot_suggest(scope, entry->key, &names);
    }
    entry->key = option->name;
    if (entry->type == INGOT_NULL) {
        return INGOT_OK;
    }
    if (option->type != INGOT_OPTION_NAMES || entry->type != INGOT_SEQUENCE) {
        return check_item(scope, option, owner, entry);
    }
    for (size_t i = 0; i < entry->items.count; i++) {
        INGOT_TRY(check_item(scope, option, owner, entry->items.items[i]));
    }
    return INGOT_OK;
}

static ingot_value *parse_fallback(ingot_scope *scope, const ingot_option *option)
{
    ingot_value *value = NULL;
    const bool is_text = option->type == INGOT_OPTION_TEXT || option->type == INGOT_OPTION_DURATION;
    if (is_text || header_parse_value(scope, option->fallback, INGOT_NOWHERE, &value) != INGOT_OK) {
        scope->error = is_text ? scope->error : NULL;
        value = INGOT_MAKE(scope, ingot_value, .type = INGOT_TEXT, .text = option->fallback);
    }
    return value;
}

static ingot_status fill_missing(ingot_scope *scope, const ingot_option *option, const char *owner,
                                 ingot_value *mapping)
{
    if ((option->fallback == NULL && !option->required) ||
        ingot_get(mapping, option->name) != NULL) {
        return INGOT_OK;
    }
    if (option->fallback == NULL) {
        ingot_fail_at(scope, mapping->place, "missing_key", "missing key \"%s\" for %s",
                      option->name, owner);
        return option->choices == NULL ? ingot_set_hint(scope, option->help)
                                       : ingot_hint(scope, "choose from: %s", option->choices);
    }
    ingot_value *entry = parse_fallback(scope, option);
    entry->key = option->name;
    ingot_put(scope, mapping, option->name, NULL);
    INGOT_PUSH(scope, mapping->items, entry);
    return INGOT_OK;
}

bool options_check(ingot_scope *scope, const option_list *options, const char *owner,
                   ingot_value *mapping, diagnostics *found)
{
    const size_t enough = found->errors.count + MOST_MISTAKES;
    const ingot_map *index = index_options(scope, options);
    bool valid = true;
    for (size_t i = 0; i < mapping->items.count && found->errors.count < enough; i++) {
        const ingot_status status =
            check_entry(scope, options, index, owner, mapping->items.items[i]);
        valid &= diagnostics_collect(found, scope, error_locate(scope, status, mapping->place));
    }
    valid = valid && diagnostics_collect(found, scope, literal_check_keys(scope, mapping));
    for (size_t i = 0; i < options->count; i++) {
        valid &= diagnostics_collect(found, scope,
                                     fill_missing(scope, options->items[i], owner, mapping));
    }
    return valid;
}

bool options_check_table(ingot_scope *scope, const ingot_option *table, const char *owner,
                         ingot_value *mapping, diagnostics *found)
{
    if (mapping->type != INGOT_MAPPING) {
        ingot_fail_at(scope, mapping->place, "invalid_option", "%s must be a map, not %s", owner,
                      literal_describe(scope, mapping));
        return diagnostics_collect(found, scope, INGOT_FAILED);
    }
    option_list options = {0};
    while (table[options.capacity].name != NULL) {
        options.capacity++;
    }
    options.items = ingot_allocate(scope, options.capacity * sizeof *options.items);
    options_add(scope, &options, table);
    return options_check(scope, &options, owner, mapping, found);
}
