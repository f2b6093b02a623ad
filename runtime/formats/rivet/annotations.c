#include "formats/rivet/annotations.h"

#include <ingot/tokens.h>

#include "base/text.h"
#include "formats/tree.h"
#include "project/yaml.h"
#include "sql/lexer.h"
#include "sql/literal.h"
#include "sql/place.h"

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static const char *trimmed(ingot_scope *scope, const char *start, const char *end)
{
    while (start < end && (*start == ' ' || *start == '\t')) {
        start++;
    }
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    return ingot_copy_bytes(scope, start, (size_t)(end - start));
}

static ingot_status parse_value(ingot_scope *scope, const char *text, ingot_place place,
                                ingot_value **value)
{
    if (text[0] == '[' || text[0] == '{') {
        return yaml_parse_value(scope, text, place, value);
    }
    *value = tree_new(scope, INGOT_TEXT, place);
    (*value)->text = text;
    literal_infer_type(*value);
    return INGOT_OK;
}

/* The length of the `key` of an argument that starts with `key=`, or 0. */
static size_t key_length(const char *argument)
{
    const size_t length = strspn(argument, name_characters);
    return *skip_spaces(argument + length) == '=' ? length : 0;
}

/* Where an argument ends. SQL may hold commas of its own, so it runs on to `severity=`. */
static const char *argument_end(const char *argument, bool is_sql)
{
    int depth = 0;
    ingot_token token = lexer_next(argument);
    for (; token.kind != INGOT_TOKEN_END; token = lexer_next(token_end(token))) {
        depth += ingot_token_nesting(token);
        const char *next = skip_spaces(token_end(token));
        if (depth == 0 && token_is(token, ",") &&
            (!is_sql || (text_starts_with(next, "severity") && key_length(next) > 0))) {
            break;
        }
    }
    return token.start;
}

static ingot_status parse_arguments(ingot_scope *scope, const char *text, ingot_value *check)
{
    const bool takes_sql =
        ingot_is(check, "type", "expression") || ingot_is(check, "type", "custom");
    for (const char *at = skip_spaces(text); *at != '\0';) {
        const char *key = ingot_copy_bytes(scope, at, key_length(at));
        const bool is_sql = takes_sql && !ingot_equal(key, "severity");
        if (is_sql && !ingot_equal(key, "sql")) {
            key = "";
        }
        const char *start = key[0] != '\0' ? strchr(at, '=') + 1 : at;
        const char *end = argument_end(start, is_sql);
        ingot_value *value = NULL;
        INGOT_TRY(parse_value(scope, trimmed(scope, start, end), check->place, &value));
        if (is_sql || key[0] != '\0') {
            ingot_put(scope, check, is_sql ? "sql" : key, value);
        } else {
            ingot_value *columns = tree_ensure(scope, check, "columns", INGOT_SEQUENCE);
            INGOT_PUSH(scope, columns->items, value);
        }
        at = skip_spaces(*end == ',' ? end + 1 : end);
    }
    return INGOT_OK;
}

/* `not_null(a, b, severity=warning)` */
static ingot_status add_check(ingot_scope *scope, const char *text, ingot_place place,
                              ingot_value *checks)
{
    const size_t length = strspn(text, name_characters);
    if (length == 0 || text[length] != '(' || !text_ends_with(text, ")")) {
        ingot_fail_at(scope, place, "invalid_value", "cannot read the check \"%s\"", text);
        return ingot_hint(scope, "write a type and its arguments, as in not_null(order_id)");
    }
    ingot_value *check = tree_new(scope, INGOT_MAPPING, place);
    tree_put_text(scope, check, "type", ingot_copy_bytes(scope, text, length), place);
    INGOT_PUSH(scope, checks->items, check);
    return parse_arguments(scope, trimmed(scope, text + length + 1, strrchr(text, ')')), check);
}

/* `at` is what follows "rivet:" on a line that stops at `end`. */
static ingot_status parse_line(ingot_scope *scope, const char *at, const char *end,
                               place_tracker *tracker, ingot_value *joint)
{
    const size_t length = strspn(at, name_characters);
    const char *key = ingot_copy_bytes(scope, at, length);
    const ingot_place key_place = place_track(tracker, at, length);
    if (length == 0 || at[length] != ':') {
        ingot_fail_at(scope, key_place, "invalid_annotation", "cannot read the annotation");
        return ingot_hint(scope, "write it as rivet:key: value");
    }
    const char *start = skip_spaces(at + length + 1);
    const char *text = trimmed(scope, start, end);
    const ingot_place place = place_track(tracker, start, strlen(text));
    if (ingot_equal(key, "assert") || ingot_equal(key, "audit")) {
        ingot_value *quality = tree_ensure(scope, joint, "quality", INGOT_MAPPING);
        return add_check(scope, text, place,
                         tree_ensure(scope, quality,
                                     ingot_equal(key, "audit") ? "audits" : "assertions",
                                     INGOT_SEQUENCE));
    }
    ingot_value *value = NULL;
    INGOT_TRY(parse_value(scope, text, place, &value));
    value->key = key;
    value->key_place = key_place;
    INGOT_PUSH(scope, joint->items, value);
    return INGOT_OK;
}

bool annotations_find_stray(const ingot_value *sql, ingot_place *place)
{
    for (ingot_token token = lexer_next(sql->text); token.kind != INGOT_TOKEN_END;
         token = lexer_next(token_end(token))) {
        if (token.kind == INGOT_TOKEN_COMMENT && text_starts_with(token.start, "--") &&
            text_starts_with(skip_spaces(token.start + strlen("--")), "rivet:")) {
            place_tracker tracker = {sql->text, sql->place};
            *place = place_track(&tracker, token.start, strcspn(token.start, "\n"));
            return true;
        }
    }
    return false;
}

ingot_status annotations_parse(ingot_scope *scope, const char *text, const char *file,
                               const char *comment, ingot_value **joint)
{
    *joint = tree_new(scope, INGOT_MAPPING, place_of_file(file));
    place_tracker tracker = {text, place_of_file(file)};
    const char *line = text;
    while (*line != '\0') {
        const char *end = strchrnul(line, '\n');
        const char *at = skip_spaces(line);
        if (at != end && !text_starts_with(at, comment)) {
            break;
        }
        at = at == end ? at : skip_spaces(at + strlen(comment));
        if (text_starts_with(at, "rivet:")) {
            INGOT_TRY(parse_line(scope, at + strlen("rivet:"), end, &tracker, *joint));
        }
        line = *end == '\0' ? end : end + 1;
    }
    if (lexer_next_code(line).kind != INGOT_TOKEN_END) {
        ingot_value *sql = tree_new(scope, INGOT_TEXT, place_track(&tracker, line, 0));
        sql->key = "sql";
        sql->text = line;
        INGOT_PUSH(scope, (*joint)->items, sql);
    }
    return literal_check_keys(scope, *joint);
}
