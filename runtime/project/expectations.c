#include "project/expectations.h"

#include "base/file.h"
#include "base/text.h"
#include "plugin/options.h"
#include "project/yaml.h"
#include "sql/literal.h"
#include "sql/place.h"

#define ACTIONS "warn drop fail expect expect_or_drop expect_or_fail"

static const ingot_option rule_options[] = {
    INGOT_OPTION("name", INGOT_OPTION_TEXT),
    INGOT_OPTION("expression", INGOT_OPTION_TEXT),
    INGOT_OPTION("constraint", INGOT_OPTION_TEXT),
    INGOT_OPTION("action", INGOT_OPTION_TEXT, .choices = ACTIONS),
    INGOT_OPTION("failureAction", INGOT_OPTION_TEXT, .choices = ACTIONS),
    INGOT_OPTION("type", INGOT_OPTION_TEXT, .choices = ACTIONS),
    INGOT_OPTION("message", INGOT_OPTION_TEXT),
    INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

static int32_t action_of(const char *word)
{
    return text_ends_with(word, "drop")   ? INGOT_EXPECT_DROP
           : text_ends_with(word, "fail") ? INGOT_EXPECT_FAIL
                                          : INGOT_EXPECT_WARN;
}

static ingot_status read_action(ingot_scope *scope, const ingot_value *rule, int32_t *action)
{
    static const char *const keys[] = {"action", "failureAction", "type"};
    const ingot_value *first = NULL;
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        const ingot_value *given = literal_find(rule, keys[i]);
        if (given != NULL && given->type == INGOT_NULL) {
            ingot_fail_at(scope, given->place, "invalid_option",
                          "an expectation's action is blank");
            return ingot_hint(scope, "write warn, drop or fail");
        }
        first = first == NULL ? given : first;
        if (given != NULL && action_of(given->text) != action_of(first->text)) {
            ingot_fail_at(scope, given->place, "invalid_option",
                          "\"%s\" and \"%s\" of an expectation disagree", first->key, given->key);
            return ingot_hint(scope, "keep one of them");
        }
    }
    *action = first == NULL ? INGOT_EXPECT_WARN : action_of(first->text);
    return INGOT_OK;
}

static ingot_status add_rule(ingot_scope *scope, const ingot_value *rule, ingot_expectations *rules)
{
    const ingot_value *expression = ingot_get(rule, "expression");
    const ingot_value *constraint = ingot_get(rule, "constraint");
    if ((expression == NULL) == (constraint == NULL)) {
        ingot_fail_at(scope, rule->place, "invalid_option", "an expectation needs one expression");
        return ingot_hint(scope, "give `expression` a condition that good rows meet");
    }
    expression = expression != NULL ? expression : constraint;
    const char *message =
        ingot_get_text(rule, "message", ingot_get_text(rule, "description", NULL));
    ingot_expectation *made = INGOT_MAKE(
        scope, ingot_expectation, .expression = expression->text, .message = message,
        .name = ingot_get_text(rule, "name", ingot_get_text(rule, "message", expression->text)),
        .place = place_inside(expression));
    INGOT_TRY(read_action(scope, rule, &made->action));
    INGOT_PUSH(scope, *rules, made);
    return INGOT_OK;
}

/* Rewrites a rule from the map form into the list form. A lone word is the rule's action. */
static ingot_value *rule_of_entry(ingot_scope *scope, const ingot_value *entry)
{
    ingot_value *rule =
        INGOT_MAKE(scope, ingot_value, .type = INGOT_MAPPING, .place = entry->place);
    if (entry->type == INGOT_MAPPING) {
        rule = ingot_copy_value(scope, entry);
    } else if (entry->type != INGOT_NULL) {
        ingot_put(scope, rule, "action", entry);
    }
    const bool key_is_name =
        ingot_get(rule, "expression") != NULL || ingot_get(rule, "constraint") != NULL;
    if (!key_is_name || ingot_get(rule, "name") == NULL) {
        ingot_value *key = ingot_new_text(scope, entry->key);
        key->place = entry->key_place;
        ingot_put(scope, rule, key_is_name ? "name" : "expression", key);
    }
    return rule;
}

bool expectations_parse(ingot_scope *scope, const ingot_value *declared, ingot_expectations *rules,
                        diagnostics *found)
{
    const ingot_value *wrapped = literal_find(declared, "expectations");
    declared = wrapped != NULL ? wrapped : declared;
    if (literal_is_scalar(declared) || declared->type == INGOT_CALL) {
        ingot_fail_at(scope, declared->place, "invalid_option",
                      "expectations must be a list or a map, not %s",
                      literal_describe(scope, declared));
        ingot_hint(scope, "give each rule a name, an expression and an action");
        return diagnostics_collect(found, scope, INGOT_FAILED);
    }
    const ingot_value *lone = ingot_get(declared, "expression");
    const bool is_one_rule = lone != NULL && literal_is_scalar(lone);
    bool valid = true;
    for (size_t i = 0; i < (is_one_rule ? 1 : declared->items.count); i++) {
        const ingot_value *item = is_one_rule ? declared : declared->items.items[i];
        ingot_value *rule = is_one_rule || declared->type == INGOT_SEQUENCE
                                ? ingot_copy_value(scope, item)
                                : rule_of_entry(scope, item);
        valid &= !diagnostics_is_full(found, item->place.file) &&
                 options_check_table(scope, rule_options, "an expectation", rule, found) &&
                 diagnostics_collect(found, scope, add_rule(scope, rule, rules));
    }
    return valid;
}

bool expectations_read(ingot_scope *scope, const char *root, const ingot_value *file,
                       ingot_expectations *rules, diagnostics *found)
{
    if (!file_exists(path_join(scope, root, file->text))) {
        ingot_fail_at(scope, file->place, "file_error", "expectations file \"%s\" does not exist",
                      file->text);
        ingot_hint(scope, "give its path from the project's root");
        return diagnostics_collect(found, scope, INGOT_FAILED);
    }
    ingot_values documents = {0};
    bool valid =
        diagnostics_collect(found, scope, yaml_read_documents(scope, root, file->text, &documents));
    if (valid && documents.count == 0) {
        ingot_fail_at(scope, file->place, "file_error", "expectations file \"%s\" is empty",
                      file->text);
        return diagnostics_collect(found, scope,
                                   ingot_hint(scope, "to have no rules, write [] in it"));
    }
    for (size_t i = 0; i < documents.count; i++) {
        valid &= expectations_parse(scope, documents.items[i], rules, found);
    }
    return valid;
}

ingot_status expectations_check_names(ingot_scope *scope, const ingot_expectations *rules)
{
    ingot_map *seen = ingot_new_map(scope);
    for (size_t i = 0; i < rules->count; i++) {
        const ingot_expectation *rule = rules->items[i];
        const ingot_expectation *first = ingot_map_get(scope, seen, rule->name);
        if (first != NULL) {
            ingot_fail_at(scope, rule->place, "repeated_expectation",
                          "expectation name \"%s\" is repeated", rule->name);
            return ingot_hint(scope, "it is also at %s; names must be unique on a model",
                              place_format(scope, first->place));
        }
        ingot_map_put(scope, seen, rule->name, rule);
    }
    return INGOT_OK;
}
