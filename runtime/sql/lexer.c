#include "sql/lexer.h"

#include <ingot/dialect.h>
#include <ingot/tokens.h>
#include <strings.h>

#include "base/text.h"

#define SPACES " \t\r\n\f\v"

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool starts_word(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           (unsigned char)byte >= 0x80;
}

/* Each of these returns the end of its token, or NULL if the text ends first. */

static const char *skip_quoted(const char *at, bool backslashes)
{
    const char quote = *at++;
    for (; *at != '\0'; at++) {
        if ((backslashes && at[0] == '\\' && at[1] != '\0') || (at[0] == quote && at[1] == quote)) {
            at++;
        } else if (*at == quote) {
            return at + 1;
        }
    }
    return NULL;
}

static const char *skip_block_comment(const char *at, bool nests)
{
    size_t depth = 0;
    while (*at != '\0') {
        if (at[0] == '/' && at[1] == '*' && (nests || depth == 0)) {
            depth++;
            at += 2;
        } else if (at[0] == '*' && at[1] == '/') {
            at += 2;
            if (--depth == 0) {
                return at;
            }
        } else {
            at++;
        }
    }
    return NULL;
}

static const char *skip_dollar_quoted(const char *start, size_t tag_length)
{
    for (const char *at = strchr(start + tag_length, '$'); at != NULL; at = strchr(at + 1, '$')) {
        if (strncmp(at, start, tag_length) == 0) {
            return at + tag_length;
        }
    }
    return NULL;
}

/* A "$" continues a word, as in PostgreSQL, unless it opens a ${substitution}. */
static const char *skip_word(const char *at)
{
    while (starts_word(*at) || is_digit(*at) ||
           (at[0] == '$' && at[1] != '{' && !(at[1] == '$' && at[2] == '{'))) {
        at++;
    }
    return at;
}

static const char *skip_number(const char *at)
{
    while (is_digit(*at) || (at[0] == '.' && at[1] != '.')) {
        at++;
    }
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        at = is_digit(*exponent) ? exponent + strspn(exponent, "0123456789") : at;
    }
    return at;
}

/* The length of the $tag$ at `at`, or 0. */
static size_t dollar_tag_length(const char *at)
{
    const char *end = at + 1;
    while (starts_word(*end) || (is_digit(*end) && end > at + 1)) {
        end++;
    }
    return *end == '$' ? (size_t)(end - at) + 1 : 0;
}

static ingot_token make_token(int32_t kind, const char *start, const char *end)
{
    return (ingot_token){kind, end == NULL, start,
                         end == NULL ? strlen(start) : (size_t)(end - start)};
}

/* `sql` starts with a quote. */
static ingot_token quoted_token(const ingot_dialect *dialect, const char *sql)
{
    const char name_quote = ingot_dialect_has(dialect, INGOT_BACKTICK_NAMES) ? '`' : '"';
    if (sql[0] == name_quote) {
        return make_token(INGOT_TOKEN_QUOTED_NAME, sql, skip_quoted(sql, false));
    }
    if (sql[0] == '`') {
        return make_token(INGOT_TOKEN_SYMBOL, sql, sql + 1);
    }
    return make_token(INGOT_TOKEN_STRING, sql,
                      skip_quoted(sql, ingot_dialect_has(dialect, INGOT_BACKSLASH_ESCAPES)));
}

/* `sql` starts with a letter, which may be the prefix of a string. */
static ingot_token word_token(const ingot_dialect *dialect, const char *sql)
{
    if ((sql[0] == 'e' || sql[0] == 'E') && sql[1] == '\'' &&
        !ingot_dialect_has(dialect, INGOT_NO_ESCAPE_STRINGS)) {
        return make_token(INGOT_TOKEN_STRING, sql, skip_quoted(sql + 1, true));
    }
    if ((sql[0] == 'r' || sql[0] == 'R') && (sql[1] == '\'' || sql[1] == '"') &&
        ingot_dialect_has(dialect, INGOT_RAW_STRINGS)) {
        const char *closing = strchr(sql + 2, sql[1]);
        return make_token(INGOT_TOKEN_STRING, sql, closing != NULL ? closing + 1 : NULL);
    }
    return make_token(INGOT_TOKEN_WORD, sql, skip_word(sql));
}

ingot_token lexer_next_in(const ingot_dialect *dialect, const char *sql)
{
    if (sql[0] == '\0') {
        return make_token(INGOT_TOKEN_END, sql, sql);
    }
    if (starts_word(sql[0])) {
        return word_token(dialect, sql);
    }
    if (sql[0] == ' ' || (sql[0] >= '\t' && sql[0] <= '\r')) {
        return make_token(INGOT_TOKEN_SPACE, sql, sql + strspn(sql, SPACES));
    }
    if (sql[0] == sql[1] &&
        (sql[0] == '-' || (sql[0] == '/' && ingot_dialect_has(dialect, INGOT_SLASH_COMMENTS)))) {
        return make_token(INGOT_TOKEN_COMMENT, sql, sql + strcspn(sql, "\r\n"));
    }
    if (sql[0] == '/' && sql[1] == '*') {
        const bool nests = !ingot_dialect_has(dialect, INGOT_FLAT_COMMENTS);
        return make_token(INGOT_TOKEN_COMMENT, sql, skip_block_comment(sql, nests));
    }
    if (sql[0] == '\'' || sql[0] == '"' || sql[0] == '`') {
        return quoted_token(dialect, sql);
    }
    if (is_digit(sql[0]) || (sql[0] == '.' && is_digit(sql[1]))) {
        return make_token(INGOT_TOKEN_NUMBER, sql, skip_number(sql));
    }
    const bool may_quote = sql[0] == '$' && !ingot_dialect_has(dialect, INGOT_NO_DOLLAR_QUOTES);
    const size_t tag_length = may_quote ? dollar_tag_length(sql) : 0;
    if (tag_length > 0) {
        return make_token(INGOT_TOKEN_STRING, sql, skip_dollar_quoted(sql, tag_length));
    }
    return make_token(INGOT_TOKEN_SYMBOL, sql, sql + 1);
}

ingot_token lexer_next(const char *sql)
{
    return lexer_next_in(NULL, sql);
}

ingot_token lexer_next_code(const char *sql)
{
    ingot_token token = lexer_next(sql);
    while (token.kind == INGOT_TOKEN_SPACE || token.kind == INGOT_TOKEN_COMMENT) {
        token = lexer_next(token_end(token));
    }
    return token;
}

bool token_is(ingot_token token, const char *text)
{
    return token.length == strlen(text) && strncasecmp(token.start, text, token.length) == 0;
}

const char *lexer_strip_semicolon(ingot_scope *scope, const char *sql)
{
    ingot_token last = {0};
    for (ingot_token token = ingot_first_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = ingot_token_after(scope, token)) {
        last = token;
    }
    return last.kind == INGOT_TOKEN_SYMBOL && *last.start == ';'
               ? ingot_copy_bytes(scope, sql, (size_t)(last.start - sql))
               : sql;
}

const char *lexer_fingerprint(ingot_scope *scope, const char *sql)
{
    ingot_scope *scratch = ingot_open_scope(scope);
    ingot_buffer code = ingot_new_buffer(scratch);
    for (ingot_token token = ingot_first_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = ingot_token_after(scope, token)) {
        const char *text = ingot_copy_bytes(scratch, token.start, token.length);
        ingot_separate(&code, " ");
        ingot_append(&code, token.kind == INGOT_TOKEN_WORD ? text_lower(scratch, text) : text);
    }
    const uint64_t hash = ingot_hash(scope, code.text);
    ingot_close_scope(scratch);
    return ingot_format(scope, "%016llx", (unsigned long long)hash);
}
