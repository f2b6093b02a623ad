#include "compile/expand/python_literal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"

/* Reads what follows a backslash. Returns its end, or NULL if it is malformed. */
static const char *read_escape(ingot_buffer *text, const char *at)
{
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *letter = strchr(letters, *at);
    if (letter != NULL || *at == '\n') {
        ingot_append_bytes(text, letter == NULL ? "" : meanings + (letter - letters),
                           letter != NULL);
        return at + 1;
    }
    const size_t width = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
    const char *digits = at + (width > 0);
    const char *allowed = width > 0 ? "0123456789abcdefABCDEF" : "01234567";
    size_t count = 0;
    while (count < (width > 0 ? width : 3) && digits[count] != '\0' &&
           strchr(allowed, digits[count]) != NULL) {
        count++;
    }
    if (width == 0 && count == 0) {
        ingot_append(text, "\\");
        return at;
    }
    const unsigned long code =
        strtoul(ingot_copy_bytes(text->scope, digits, count), NULL, width > 0 ? 16 : 8);
    return count >= width && text_append_character(text, code) ? digits + count : NULL;
}

static ingot_value *read_string(ingot_scope *scope, const char **cursor, bool raw)
{
    const char *const opening = *cursor + raw;
    const size_t marks = opening[1] == opening[0] && opening[2] == opening[0] ? 3 : 1;
    ingot_buffer text = ingot_new_buffer(scope);
    const char *at = opening + marks;
    while (at != NULL && *at != '\0' && strncmp(at, opening, marks) != 0) {
        const bool escapes = at[0] == '\\' && at[1] != '\0';
        if (escapes && !raw) {
            at = read_escape(&text, at + 1);
        } else {
            ingot_append_bytes(&text, at, 1 + escapes);
            at += 1 + escapes;
        }
    }
    if (at == NULL || *at == '\0') {
        return NULL;
    }
    *cursor = at + marks;
    return INGOT_MAKE(scope, ingot_value, .type = INGOT_TEXT, .quoted = true, .text = text.text);
}

static ingot_value *read_number(ingot_scope *scope, const char **cursor)
{
    ingot_buffer digits = ingot_new_buffer(scope);
    const char *at = *cursor + (**cursor == '+');
    for (; isalnum((unsigned char)*at) || *at == '.' || *at == '_' ||
           ((*at == '-' || *at == '+') && (digits.length == 0 || tolower(at[-1]) == 'e'));
         at++) {
        ingot_append_bytes(&digits, at, *at != '_');
    }
    char *end = NULL;
    const double real = strtod(digits.text, &end);
    if (digits.length == 0 || *end != '\0' || strpbrk(digits.text, "nNpP") != NULL) {
        return NULL;
    }
    *cursor = at;
    errno = 0;
    const long long integer = strtoll(digits.text, &end, strpbrk(digits.text, "xX") ? 16 : 10);
    return errno == 0 && *end == '\0' ? ingot_new_integer(scope, integer)
                                      : INGOT_MAKE(scope, ingot_value, .type = INGOT_REAL,
                                                   .real = real, .text = digits.text);
}

static bool take_word(const char **at, const char *word)
{
    const bool found = text_starts_with(*at, word);
    *at += found ? strlen(word) : 0;
    return found;
}

ingot_value *python_literal_read(ingot_scope *scope, const char **at)
{
    const bool raw = **at == 'r' || **at == 'R';
    if ((*at)[raw] == '"' || (*at)[raw] == '\'') {
        return read_string(scope, at, raw);
    }
    if (take_word(at, "None")) {
        return ingot_new_value(scope, INGOT_NULL);
    }
    const bool is_true = take_word(at, "True");
    return is_true || take_word(at, "False") ? ingot_new_boolean(scope, is_true)
                                             : read_number(scope, at);
}
