#include "base/secrets.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>

#define MASK "*****"

typedef struct entry {
    struct entry *next;
    char text[];
} entry;

struct secrets {
    pthread_mutex_t lock;
    entry *first; /* guarded by `lock`; a node never changes once it is linked */
};

static void release(void *argument)
{
    secrets *self = argument;
    while (self->first != NULL) {
        entry *next = self->first->next;
        free(self->first);
        self->first = next;
    }
    pthread_mutex_destroy(&self->lock);
}

secrets *secrets_new(ingot_scope *root)
{
    secrets *self = scope_allocate(root, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    scope_on_close(root, release, self);
    return self;
}

void secrets_conceal(ingot_scope *scope, const char *secret)
{
    if (secret == NULL || *secret == '\0') {
        return;
    }
    secrets *self = scope_secrets(scope);
    pthread_mutex_lock(&self->lock);
    const entry *known = self->first;
    while (known != NULL && strcmp(known->text, secret) != 0) {
        known = known->next;
    }
    if (known == NULL) {
        const size_t size = strlen(secret) + 1;
        entry *added = must_have(malloc(sizeof *added + size));
        memcpy(added->text, secret, size);
        added->next = self->first;
        self->first = added;
    }
    pthread_mutex_unlock(&self->lock);
}

static bool is_percent_encoded(const char *text, char byte)
{
    return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]) &&
           strtol((char[]){text[1], text[2], '\0'}, NULL, 16) == (unsigned char)byte;
}

/* How many bytes at `text` spell the secret: plain, percent-encoded, or with its quotes and
 * backslashes escaped as SQL, JSON or Python would. 0 if they do not. */
static size_t match_escaped(const char *text, const char *secret)
{
    const char *at = text;
    for (; *secret != '\0'; secret++) {
        const bool escapable = strchr("'\"\\", *secret) != NULL;
        if (is_percent_encoded(at, *secret)) {
            at += 3;
        } else if (escapable && (at[0] == *secret || at[0] == '\\') && at[1] == *secret) {
            at += 2;
        } else if (*at == *secret) {
            at++;
        } else {
            return 0;
        }
    }
    return (size_t)(at - text);
}

static size_t longest_match(const entry *first, const char *text)
{
    size_t longest = 0;
    for (const entry *secret = first; secret != NULL; secret = secret->next) {
        if (*text != secret->text[0] && *text != '%' && *text != '\\') {
            continue;
        }
        const size_t plain = strlen(secret->text);
        size_t length = match_escaped(text, secret->text);
        if (length == 0 && strncmp(text, secret->text, plain) == 0) {
            length = plain;
        }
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
            ingot_append(&masked, MASK);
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
