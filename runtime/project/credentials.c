#include "project/credentials.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "sql/literal.h"

static bool names_password(ingot_scope *scope, const char *key)
{
    static const char *const endings[] = {"password", "passwd", "passphrase", "pwd"};
    const char *lowered = text_lower(scope, key);
    for (size_t i = 0; i < INGOT_COUNT(endings); i++) {
        if (text_ends_with(lowered, endings[i])) {
            return true;
        }
    }
    /* The match is kept narrow, since a harmless value that was concealed would be masked in all
     * output. */
    const char *spelling[] = {"password"};
    const size_t length = strlen(lowered);
    return strcmp(lowered, "pass") == 0 ||
           (length >= strlen("pasword") && text_starts_with(lowered, "pas") &&
            strchr(lowered + length - 2, 'd') != NULL && !text_ends_with(lowered, "ed") &&
            !text_ends_with(lowered, "id") &&
            text_nearest(scope, lowered, &(ingot_names){spelling, 1, 1}) != NULL);
}

/* Conceals the bytes both as written and percent-decoded, unless they only name a variable. */
static void conceal_bytes(ingot_scope *scope, const char *start, size_t length)
{
    const char *written = ingot_copy_bytes(scope, start, length);
    if (text_starts_with(written, "${") && strchr(written, '}') == written + length - 1) {
        return;
    }
    char *decoded = ingot_allocate(scope, length + 1);
    char *output = decoded;
    for (const char *at = written; *at != '\0'; at++) {
        const bool escaped =
            at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        *output++ = (char)(escaped ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += escaped ? 2 : 0;
    }
    ingot_conceal(scope, written);
    ingot_conceal(scope, decoded);
}

/* Conceals the password in `scheme://user:password@host`, even if the slashes are mistyped. The
 * last "@" ends it, since people forget to encode one in a password. */
static void conceal_in_url(ingot_scope *scope, const char *text)
{
    const char *slash = strchr(text, '/');
    const char *end = strrchr(text, '@');
    if (slash == NULL || end == NULL || end < slash || slash == text ||
        (slash[-1] != ':' && slash[1] != '/')) {
        return;
    }
    const char *colon = memchr(slash, ':', (size_t)(end - slash));
    /* A user's name has no space or quote: this is SQL or prose that mentions an address. */
    if (colon != NULL && colon < slash + strcspn(slash, " \n'\"")) {
        conceal_bytes(scope, colon + 1, (size_t)(end - colon - 1));
        /* An "@" may also come later, in the URL's parameters. */
        const char *query = memchr(colon, '?', (size_t)(end - colon));
        end = query == NULL ? NULL : memrchr(colon, '@', (size_t)(query - colon));
        if (end != NULL) {
            conceal_bytes(scope, colon + 1, (size_t)(end - colon - 1));
        }
    }
}

/* Conceals the value at `at`, which is quoted or runs to one of `ends`. Returns its end. */
static const char *conceal_assigned(ingot_scope *scope, const char *at, const char *ends)
{
    const char quote = *at;
    if (quote != '"' && quote != '\'') {
        conceal_bytes(scope, at, strcspn(at, ends));
        return at + strcspn(at, ends);
    }
    ingot_buffer unescaped = ingot_new_buffer(scope);
    const char *end = ++at;
    for (; *end != '\0' && *end != quote; end++) {
        end += end[0] == '\\' && end[1] != '\0';
        ingot_append_bytes(&unescaped, end, 1);
    }
    conceal_bytes(scope, at, (size_t)(end - at));
    conceal_bytes(scope, unescaped.text, unescaped.length);
    return end;
}

static void conceal_in_string(ingot_scope *scope, const char *text)
{
    conceal_in_url(scope, text);
    for (const char *at = strcasestr(text, "password"); at != NULL;
         at = strcasestr(at, "password")) {
        const bool in_url = at > text && (at[-1] == '?' || at[-1] == '&');
        at += strlen("password");
        at += strspn(at, " ");
        if (*at == '=') {
            at = conceal_assigned(scope, at + 1 + strspn(at + 1, " "), in_url ? "&\"" : " \"");
        }
    }
}

void credentials_conceal(ingot_scope *scope, const ingot_value *value)
{
    const bool is_text = value->type == INGOT_TEXT;
    if (literal_is_scalar(value) && value->key != NULL &&
        (is_text ? names_password(scope, value->key) : strcasecmp(value->key, "password") == 0)) {
        conceal_bytes(scope, value->text, strlen(value->text));
    } else if (is_text) {
        conceal_in_string(scope, value->text);
    }
    for (size_t i = 0; i < value->items.count; i++) {
        credentials_conceal(scope, value->items.items[i]);
    }
}

void credentials_conceal_in_text(ingot_scope *scope, const char *text)
{
    const ingot_names lines = text_split(scope, text, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t");
        const size_t key_length = strcspn(line, " \t=:");
        if (names_password(scope, ingot_copy_bytes(scope, line, key_length))) {
            /* The mistake may be in the password's quoting, so the rest of the line is concealed
             * too. */
            const char *value = line + key_length + strspn(line + key_length, " \t=:");
            conceal_bytes(scope, value, strlen(value));
            conceal_assigned(scope, value, "");
        } else {
            conceal_in_string(scope, line);
        }
    }
}
