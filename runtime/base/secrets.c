#include "base/secrets.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

enum {
    SHORTEST_VARIANT = 8, /* a shorter line of a secret would mask ordinary words */
    SHORTEST_START = 16,  /* this much of a secret's start is masked without the rest */
    MOST_REPEATS = 8,     /* how often a quote or a backslash may repeat; quoting doubles them */
};

typedef struct entry {
    struct entry *next;
    char text[];
} entry;

struct secrets {
    pthread_mutex_t lock;
    /* The rest is guarded by `lock`. A node never changes once it is linked. */
    ingot_scope *scope;
    ingot_map *known;
    entry *first;
};

static void release(void *argument)
{
    secrets *self = argument;
    scope_close(self->scope);
    pthread_mutex_destroy(&self->lock);
}

ingot_scope *secrets_open_root(const ingot_toolkit *toolkit)
{
    ingot_scope *root = scope_open_root(toolkit);
    secrets *self = scope_allocate(root, sizeof *self);
    self->scope = scope_open(root);
    self->known = ingot_new_map(self->scope);
    pthread_mutex_init(&self->lock, NULL);
    scope_on_close(root, release, self);
    scope_set_secrets(root, self);
    return root;
}

static void add(secrets *self, const char *secret)
{
    pthread_mutex_lock(&self->lock);
    if (ingot_map_get(self->scope, self->known, secret) == NULL) {
        const size_t size = strlen(secret) + 1;
        entry *added = scope_allocate(self->scope, sizeof *added + size);
        memcpy(added->text, secret, size);
        added->next = self->first;
        self->first = added;
        ingot_map_put(self->scope, self->known, added->text, added);
    }
    pthread_mutex_unlock(&self->lock);
}

/* Output is often split into lines before it is masked. */
void secrets_conceal(ingot_scope *scope, const char *secret)
{
    if (secret == NULL || *secret == '\0') {
        return;
    }
    secrets *self = scope_secrets(scope);
    add(self, secret);
    for (const char *line = secret; *line != '\0'; line += strspn(line, "\r\n \t")) {
        const size_t length = strcspn(line, "\r\n");
        if (length >= SHORTEST_VARIANT) {
            add(self, ingot_copy_bytes(scope, line, length));
        }
        line += length;
    }
}

/* Reads `mark` and then so many hexadecimal digits, and returns their value or -1. */
static long read_code(const char *text, char mark, int digits)
{
    long code = *text == mark ? 0 : -1;
    for (int i = 1; code >= 0 && i <= digits; i++) {
        code = isxdigit((unsigned char)text[i])
                   ? code * 16 + strtol((char[]){text[i], '\0'}, NULL, 16)
                   : -1;
    }
    return code;
}

/* Steps over the repeats of a quote or a backslash. */
static const char *skip(const char *text, char repeated)
{
    for (int i = 0; i < MOST_REPEATS; i++) {
        if (*text == repeated) {
            text++;
        } else if (read_code(text, '%', 2) == repeated) {
            text += strlen("%00");
        } else {
            break;
        }
    }
    return text;
}

/* Steps over any escapes that stand for characters beyond ASCII. */
static const char *skip_foreign(const char *text)
{
    for (const char *at = skip(text, '\\'); at > text; at = skip(text, '\\')) {
        const int digits = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
        if (digits == 0 || read_code(at, *at, digits) < 0x80) {
            break;
        }
        text = at + 1 + digits;
    }
    return text;
}

/* Letter case is ignored, because engines change the case of an unquoted word. */
static bool is_same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Steps over one spelling of the byte; NULL if `text` starts with none. */
static const char *match_byte(const char *text, char byte)
{
    const char *at = skip(text, '\\');
    const int letter = byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == '\t' ? 't' : byte;
    if (read_code(at, '%', 2) == (unsigned char)byte) {
        return at + strlen("%00");
    }
    return is_same_letter(*at, byte) || (at > text && *at == letter) ? at + 1 : NULL;
}

/* Returns how many bytes at `text` spell the secret, or a long prefix of it. They may be
 * percent-encoded or escaped as SQL, JSON or Python would, even several times over. Backslashes are
 * ignored in both texts. */
static size_t match_escaped(const char *text, const char *secret)
{
    const char *at = text;
    for (const char *rest = skip(secret, '\\'); *rest != '\0'; rest = skip(rest + 1, '\\')) {
        const char *next = (*rest & 0x80) != 0 ? skip_foreign(at) : at;
        while (next > at && (rest[1] & 0x80) != 0) {
            rest++;
        }
        next = next > at ? next : match_byte(at, *rest);
        if (next == NULL) {
            return rest - secret >= SHORTEST_START ? (size_t)(at - text) : 0;
        }
        const bool may_be_doubled = (*rest == '\'' || *rest == '"') && rest[1] != *rest;
        at = may_be_doubled ? skip(next, *rest) : next;
    }
    return (size_t)(at - text);
}

size_t secrets_match(const char *text, const char *secret)
{
    if (!is_same_letter(*text, *secret) && *text != '%' && *text != '\\') {
        return 0;
    }
    const size_t plain = strlen(secret);
    const size_t length = match_escaped(text, secret);
    return length < plain && strncasecmp(text, secret, plain) == 0 ? plain : length;
}

const char *secrets_find(const char *text, const char *secret)
{
    for (const char *at = text; at != NULL && *at != '\0'; at++) {
        if (secrets_match(at, secret) > 0) {
            return at;
        }
    }
    return NULL;
}

static size_t longest_match(const entry *first, const char *text)
{
    size_t longest = 0;
    for (const entry *secret = first; secret != NULL; secret = secret->next) {
        const size_t length = secrets_match(text, secret->text);
        longest = length > longest ? length : longest;
    }
    return longest;
}

const char *secrets_redact(ingot_scope *scope, const char *text)
{
    secrets *self = scope_secrets(scope);
    pthread_mutex_lock(&self->lock);
    const entry *first = self->first;
    pthread_mutex_unlock(&self->lock);
    if (text == NULL || first == NULL) {
        return text;
    }

    ingot_buffer masked = ingot_new_buffer(scope);
    const char *copied = text;
    for (const char *at = text; *at != '\0';) {
        const size_t length = longest_match(first, at);
        if (length > 0) {
            ingot_append_bytes(&masked, copied, (size_t)(at - copied));
            ingot_append(&masked, SECRETS_MASK);
            copied = at + length;
        }
        at += length > 0 ? length : 1;
    }
    if (copied == text) {
        return text;
    }
    ingot_append(&masked, copied);
    return masked.text;
}
