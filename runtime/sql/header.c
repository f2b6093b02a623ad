#include "sql/header.h"

#include <ingot/tokens.h>

#include <strings.h>

#include "base/text.h"
#include "sql/lexer.h"
#include "sql/literal.h"
#include "sql/place.h"

#define WORD_ENDS " \t\r\n\f\v()[]{},:"

/* What is being read. Types need their own rule, as they may have spaces, commas and brackets. */
typedef enum context {
    IN_OTHER,
    IN_HEADER,
    IN_COLUMNS,
    IN_COLUMN,
    IN_ARGUMENTS,
    IN_TYPE,
} context;

typedef struct parser {
    ingot_scope *scope;
    const char *at;
    place_tracker places;
    int depth;
} parser;

static ingot_status parse_value(parser *self, context within, ingot_value **value);

static ingot_place here(parser *self, size_t length)
{
    return place_track(&self->places, self->at, length);
}

/* Skips white space and comments, and stops at a comment that is never closed. */
static void skip_blank(parser *self)
{
    while (*self->at != '\0' && strchr(" \t\r\n\f\v-/\xC2", *self->at) != NULL) {
        if (text_starts_with(self->at, NO_BREAK_SPACE)) {
            self->at += strlen(NO_BREAK_SPACE);
            continue;
        }
        const ingot_token token = lexer_next(self->at);
        if ((token.kind != INGOT_TOKEN_SPACE && token.kind != INGOT_TOKEN_COMMENT) ||
            token.unterminated) {
            return;
        }
        self->at = token_end(token);
    }
}

static bool ends_word(const char *at)
{
    return strchr(WORD_ENDS, *at) != NULL || (at[0] == '-' && text_starts_with(at, "-- ")) ||
           (at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1]);
}

static size_t word_length(const char *start)
{
    const char *at = start;
    while (!ends_word(at)) {
        const size_t inner = at[0] == '$' && at[1] == '{' ? strcspn(at + 2, "{} \n") : 0;
        at += inner > 0 && at[2 + inner] == '}' ? inner + 3 : 1;
    }
    return (size_t)(at - start);
}

static ingot_status fail_unexpected(parser *self)
{
    ingot_scope *scope = self->scope;
    const char found = *self->at;
    if (found == '\0') {
        return ingot_fail_at(scope, here(self, 0), "header_syntax", "a value is missing");
    }
    ingot_fail_at(scope, here(self, 1), "header_syntax", "unexpected \"%c\" in the header", found);
    if (found == ':' || found == '=') {
        return ingot_hint(scope, "write `key value`, and quote a value that holds \"%c\"", found);
    }
    return ingot_hint(scope, "a list is written [a, b] and a map (key value, key value)");
}

static ingot_status parse_string(parser *self, ingot_value *value)
{
    const char quote = *self->at;
    const char *end = self->at + 1;
    for (; *end != quote; end += end[0] == '\\' && end[1] != '\0' ? 2 : 1) {
        if (*end == '\0') {
            ingot_fail_at(self->scope, here(self, 1), "header_syntax", "a string is never closed");
            return ingot_hint(self->scope, "end it with %c", quote);
        }
    }
    char *text = ingot_allocate(self->scope, (size_t)(end - self->at));
    value->text = text;
    for (const char *at = self->at + 1; at < end; at++) {
        at += at[0] == '\\' && strchr("'\"\\", at[1]) != NULL;
        *text++ = *at;
    }
    value->quoted = true;
    value->place = here(self, (size_t)(end + 1 - self->at));
    self->at = end + 1;
    return INGOT_OK;
}

/* A string or a word, as text. */
static ingot_status parse_text(parser *self, ingot_value *value)
{
    *value = (ingot_value){.size = sizeof *value, .type = INGOT_TEXT, .text = ""};
    if (*self->at == '"' || *self->at == '\'') {
        return parse_string(self, value);
    }
    if (text_starts_with(self->at, "/*")) {
        return ingot_fail_at(self->scope, here(self, 2), "header_syntax",
                             "a comment is never closed");
    }
    const size_t length = word_length(self->at);
    if (length == 0 || *self->at == '=') {
        return fail_unexpected(self);
    }
    value->text = ingot_copy_bytes(self->scope, self->at, length);
    value->place = here(self, length);
    self->at += length;
    return INGOT_OK;
}

/* Commas are optional, so a word such as `day` may as well be the name of the next column. */
static bool continues_type(ingot_token previous, ingot_token token)
{
    static const struct {
        const char *previous;
        const char *words;
    } sequels[] = {
        {"double", "precision"},
        {"character char nchar bit", "varying"},
        {"time timestamp", "with without"},
        {"with without", "time"},
        {"time", "zone"},
        {"interval to", "year month day hour minute second"},
        {"year day hour minute", "to"},
    };
    for (size_t i = 0; token.kind == INGOT_TOKEN_WORD && i < INGOT_COUNT(sequels); i++) {
        if (ingot_token_in(previous, sequels[i].previous) &&
            ingot_token_in(token, sequels[i].words)) {
            return true;
        }
    }
    return token_is(token, "array");
}

/* The end of a type such as DECIMAL(10, 2)[] or TIMESTAMP WITH TIME ZONE, from its first word. */
static const char *find_type_end(ingot_token word)
{
    const char *end = token_end(word);
    size_t depth = 0;
    for (ingot_token token = lexer_next_code(end); token.kind != INGOT_TOKEN_END;
         token = lexer_next_code(token_end(token))) {
        if (token_is(token, "(") || token_is(token, "[")) {
            depth++;
        } else if (depth > 0) {
            depth -= token_is(token, ")") || token_is(token, "]");
        } else if (continues_type(word, token)) {
            word = token;
        } else {
            break;
        }
        end = depth == 0 ? token_end(token) : end;
    }
    return end;
}

static context context_of(context within, const char *key)
{
    if (within == IN_COLUMNS) {
        return IN_COLUMN;
    }
    if (within == IN_ARGUMENTS || (within == IN_COLUMN && strcasecmp(key, "type") == 0) ||
        (within == IN_HEADER && strcmp(key, "returns") == 0)) {
        return IN_TYPE;
    }
    if (within == IN_HEADER && strcmp(key, "columns") == 0) {
        return IN_COLUMNS;
    }
    return within == IN_HEADER && strcmp(key, "arguments") == 0 ? IN_ARGUMENTS : IN_OTHER;
}

/* One `key value` of a map. A call's arguments may lack the key, and a column its value. */
static ingot_status parse_entry(parser *self, context within, bool in_call, ingot_value **entry)
{
    ingot_value key;
    INGOT_TRY(parse_text(self, &key));
    const char *name = within == IN_HEADER ? text_lower(self->scope, key.text) : key.text;
    if (!key.quoted && strchr(name, '=') != NULL) {
        ingot_fail_at(self->scope, key.place, "header_syntax", "unexpected \"=\" in the header");
        return ingot_hint(self->scope, "write `key value`");
    }
    skip_blank(self);
    if (*self->at != ',' && *self->at != ')' && *self->at != '\0') {
        INGOT_TRY(parse_value(self, context_of(within, name), entry));
    } else if (in_call) {
        if (!key.quoted) {
            literal_infer_type(&key);
        }
        *entry = ingot_copy_value(self->scope, &key);
        return INGOT_OK;
    } else if (within == IN_COLUMNS) {
        *entry = INGOT_MAKE(self->scope, ingot_value, .type = INGOT_MAPPING, .place = key.place);
    } else {
        ingot_fail_at(self->scope, key.place, "header_syntax", "key \"%s\" has no value", name);
        return ingot_hint(self->scope, "write `key value`; a list is [a, b], and a value with "
                                       "spaces needs quotes");
    }
    (*entry)->key = name;
    (*entry)->key_place = key.place;
    return INGOT_OK;
}

/* From an opening bracket to its partner. */
static ingot_status parse_items(parser *self, context within, ingot_value *container)
{
    const ingot_place opening = here(self, 1);
    const char closing = *self->at++ == '[' ? ']' : ')';
    if (++self->depth > NESTING_LIMIT) {
        return literal_fail_nesting(self->scope, opening);
    }
    for (skip_blank(self); *self->at != closing; skip_blank(self)) {
        if (*self->at == '\0' || *self->at == ';') {
            ingot_fail_at(self->scope, opening, "header_syntax", "a bracket is never closed");
            return ingot_hint(self->scope, "add the missing \"%c\"", closing);
        }
        if (*self->at == ',') {
            self->at++;
            continue;
        }
        ingot_value *item = NULL;
        INGOT_TRY(closing == ']' ? parse_value(self, IN_OTHER, &item)
                                 : parse_entry(self, within, container->type == INGOT_CALL, &item));
        INGOT_PUSH(self->scope, container->items, item);
    }
    self->at++;
    self->depth--;
    return closing == ']' ? INGOT_OK : literal_check_keys(self->scope, container);
}

static ingot_status parse_value(parser *self, context within, ingot_value **value)
{
    if (*self->at == '[' || *self->at == '(') {
        *value = ingot_new_value(self->scope, *self->at == '[' ? INGOT_SEQUENCE : INGOT_MAPPING);
        (*value)->place = here(self, 1);
        return parse_items(self, within, *value);
    }
    const char *start = self->at;
    *value = INGOT_NEW(self->scope, ingot_value);
    INGOT_TRY(parse_text(self, *value));
    if ((*value)->quoted) {
        return INGOT_OK;
    }
    if (within == IN_TYPE || (within == IN_COLUMN && strcasecmp((*value)->text, "null") != 0)) {
        self->at =
            find_type_end((ingot_token){.start = start, .length = (size_t)(self->at - start)});
        (*value)->text = ingot_copy_bytes(self->scope, start, (size_t)(self->at - start));
        return INGOT_OK;
    }
    skip_blank(self);
    if (*self->at == '(') {
        (*value)->type = INGOT_CALL;
        return parse_items(self, IN_OTHER, *value);
    }
    literal_infer_type(*value);
    return INGOT_OK;
}

/* Without this, the header would be taken for the first of two statements. */
static ingot_status check_misspelling(parser *self, const char *keyword)
{
    ingot_scope *scope = self->scope;
    const ingot_token word = lexer_next(self->at);
    if (word.kind != INGOT_TOKEN_WORD || !token_is(lexer_next_code(token_end(word)), "(")) {
        return INGOT_OK;
    }
    const char *written = ingot_copy_bytes(scope, word.start, word.length);
    if (!ingot_token_in(word, "model audit") &&
        text_nearest(scope, written, &(ingot_names){&keyword, 1, 1}) == NULL) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, here(self, word.length), "header_syntax", "unknown header \"%s\"",
                  written);
    return ingot_hint(scope, "a file in this folder opens with `%s (key value, ...);`", keyword);
}

ingot_status header_parse(ingot_scope *scope, const char *text, ingot_place start,
                          const char *keyword, sql_file *file)
{
    *file = (sql_file){false, ingot_new_value(scope, INGOT_MAPPING), text, start};
    file->header->place = start;
    parser self = {scope, text, {text, start}, 0};
    skip_blank(&self);
    const size_t length = strlen(keyword);
    if (strncasecmp(self.at, keyword, length) != 0 ||
        (!ends_word(self.at + length) && lexer_next(self.at).length > length)) {
        return check_misspelling(&self, keyword);
    }
    file->has_header = true;
    file->header->place = here(&self, length);
    self.at += length;
    skip_blank(&self);
    if (*self.at != '(') {
        ingot_fail_at(scope, file->header->place, "header_syntax", "%s is not followed by \"(\"",
                      keyword);
        return ingot_hint(scope, "write `%s (key value, ...);`", keyword);
    }
    INGOT_TRY(parse_items(&self, IN_HEADER, file->header));

    const ingot_token next = lexer_next_code(self.at);
    self.at = token_is(next, ";") ? token_end(next) : self.at;
    file->body = self.at;
    file->body_place = here(&self, 0);
    return INGOT_OK;
}

ingot_status header_parse_value(ingot_scope *scope, const char *text, ingot_place start,
                                ingot_value **value)
{
    parser self = {scope, text, {text, start}, 0};
    skip_blank(&self);
    INGOT_TRY(parse_value(&self, IN_OTHER, value));
    skip_blank(&self);
    return *self.at == '\0' ? INGOT_OK : fail_unexpected(&self);
}
