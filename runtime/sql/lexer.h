/* Just enough of SQL's lexical rules to tell code from comments, strings and quoted names. */
#pragma once

#include <ingot/toolkit.h>

/* The token at the start of `sql`, by the rules of a dialect. Behind ingot_next_token, which is the
 * way to read SQL that is meant for an engine. */
ingot_token lexer_next_in(const ingot_dialect *dialect, const char *sql);

/* These two follow PostgreSQL's rules, as do Ingot's own headers whatever the engine. */
ingot_token lexer_next(const char *sql);
/* The first token that is neither space nor a comment. */
ingot_token lexer_next_code(const char *sql);

static inline const char *token_end(ingot_token token)
{
    return token.start + token.length;
}

/* Whether the token is this word or symbol, in any letter case. */
bool token_is(ingot_token token, const char *text);

/* The statement without a final semicolon, which could not stand inside brackets. */
const char *lexer_strip_semicolon(ingot_scope *scope, const char *sql);

/* A hash, in hexadecimal, that ignores comments, layout and the case of unquoted words. It is
 * stored, so it may never change. */
const char *lexer_fingerprint(ingot_scope *scope, const char *sql);
