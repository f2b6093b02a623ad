/*
 * Reading SQL token by token, past its spaces and comments.
 */
#ifndef INGOT_TOKENS_H
#define INGOT_TOKENS_H

#include <ingot/toolkit.h>
#include <strings.h>

/* The first token that is neither space nor a comment. */
static inline ingot_token ingot_first_token(ingot_scope *scope, const char *sql)
{
    ingot_token token = ingot_next_token(scope, sql);
    while (token.kind == INGOT_TOKEN_SPACE || token.kind == INGOT_TOKEN_COMMENT) {
        token = ingot_next_token(scope, token.start + token.length);
    }
    return token;
}

static inline ingot_token ingot_token_after(ingot_scope *scope, ingot_token token)
{
    return ingot_first_token(scope, token.start + token.length);
}

/* Whether it is one of these words or symbols, which spaces separate, in any letter case. */
static inline bool ingot_token_in(ingot_token token, const char *choices)
{
    while (*choices != '\0') {
        const size_t length = strcspn(choices, " ");
        if (length == token.length && strncasecmp(choices, token.start, length) == 0) {
            return true;
        }
        choices += length + (choices[length] == ' ' ? 1 : 0);
    }
    return false;
}

#endif
