/*
 * Reading SQL token by token, past its spaces and comments. Since ABI 1.1.
 *
 * A scanner stands at one token. It knows the token before that, how many brackets are open, and
 * the word that starts the statement. This finds the tables that a script truncates:
 *
 *     for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
 *         if (ingot_starts_statement(&at) && ingot_accept(&at, "truncate")) {
 *             ingot_skip_any(&at, "table only");
 *             const ingot_names table = ingot_read_name(&at);
 *         }
 *     }
 *
 * Wherever `choices` are asked for, they are words or symbols with one space between them, and they
 * match in any letter case. A string or a quoted name never matches.
 *
 * Ownership: tokens and scanners point into the SQL, which must outlive them. A scanner holds
 * nothing else, so copy one to look ahead.
 */
#ifndef INGOT_TOKENS_H
#define INGOT_TOKENS_H

#include <ingot/toolkit.h>
#include <strings.h>

/* Tokens */

static inline const char *ingot_token_end(ingot_token token)
{
    return token.start + token.length;
}

/* The token as it is written. */
static inline char *ingot_token_text(ingot_scope *scope, ingot_token token)
{
    return ingot_copy_bytes(scope, token.start, token.length);
}

/* The first token that is neither space nor a comment. */
static inline ingot_token ingot_first_token(ingot_scope *scope, const char *sql)
{
    ingot_token token = ingot_next_token(scope, sql);
    while (token.kind == INGOT_TOKEN_SPACE || token.kind == INGOT_TOKEN_COMMENT) {
        token = ingot_next_token(scope, ingot_token_end(token));
    }
    return token;
}

static inline ingot_token ingot_token_after(ingot_scope *scope, ingot_token token)
{
    return ingot_first_token(scope, ingot_token_end(token));
}

static inline bool ingot_token_in(ingot_token token, const char *choices)
{
    while (token.length > 0 && *choices != '\0') {
        const size_t length = strcspn(choices, " ");
        if (length == token.length && strncasecmp(choices, token.start, length) == 0) {
            return true;
        }
        choices += length + (choices[length] == ' ' ? 1 : 0);
    }
    return false;
}

/* Likewise for a word that is no token. NULL is none of the choices. */
static inline bool ingot_word_in(const char *word, const char *choices)
{
    const ingot_token token = {INGOT_TOKEN_WORD, false, word, word == NULL ? 0 : strlen(word)};
    return word != NULL && ingot_token_in(token, choices);
}

/* 1 for a bracket of any shape that opens, -1 for one that closes, and 0 for any other token. */
static inline int ingot_token_nesting(ingot_token token)
{
    if (token.kind != INGOT_TOKEN_SYMBOL) {
        return 0;
    }
    return strchr("([{", *token.start) != NULL ? 1 : strchr(")]}", *token.start) != NULL ? -1 : 0;
}

/* The SQL with `replacement` in place of each token that is one of the choices. */
static inline const char *ingot_replace_tokens(ingot_scope *scope, const char *sql,
                                               const char *choices, const char *replacement)
{
    ingot_buffer replaced = ingot_new_buffer(scope);
    for (ingot_token token = ingot_first_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = ingot_token_after(scope, token)) {
        if (ingot_token_in(token, choices)) {
            ingot_append_bytes(&replaced, sql, (size_t)(token.start - sql));
            ingot_append(&replaced, replacement);
            sql = ingot_token_end(token);
        }
    }
    ingot_append(&replaced, sql);
    return replaced.text;
}

/* Names */

/* Whether it is a word, keywords included, or a quoted name that is closed. */
static inline bool ingot_token_is_name(ingot_token token)
{
    return token.kind == INGOT_TOKEN_WORD ||
           (token.kind == INGOT_TOKEN_QUOTED_NAME && !token.unterminated);
}

/* The name without its quotes, in the letter case that it is written in. NULL if it is no name. */
static inline char *ingot_token_name(ingot_scope *scope, ingot_token token)
{
    if (!ingot_token_is_name(token)) {
        return NULL;
    }
    char *name = ingot_token_text(scope, token);
    if (token.kind == INGOT_TOKEN_QUOTED_NAME) {
        size_t length = 0;
        for (size_t i = 1; i + 1 < token.length; i += token.start[i] == *token.start ? 2 : 1) {
            name[length++] = token.start[i];
        }
        name[length] = '\0';
    }
    return name;
}

/* Likewise, but the ASCII letters of a name without quotes are put in lower case. */
static inline char *ingot_token_folded_name(ingot_scope *scope, ingot_token token)
{
    char *name = ingot_token_name(scope, token);
    for (size_t i = 0; token.kind == INGOT_TOKEN_WORD && name[i] != '\0'; i++) {
        name[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    }
    return name;
}

/* Whether it stands for this name: exactly if it is quoted, and otherwise in any letter case. */
static inline bool ingot_token_spells(ingot_token token, const char *name)
{
    if (token.kind != INGOT_TOKEN_QUOTED_NAME) {
        return token.kind == INGOT_TOKEN_WORD && token.length == strlen(name) &&
               strncasecmp(token.start, name, token.length) == 0;
    }
    size_t i = 1;
    for (; i + 1 < token.length && token.start[i] == *name; name++) {
        i += token.start[i] == *token.start ? 2 : 1;
    }
    return i + 1 == token.length && *name == '\0' && !token.unterminated;
}

/* The scanner */

/* It has no `size`, since it never passes between the host and a plugin. */
typedef struct ingot_scanner {
    ingot_scope *scope;
    ingot_token token;
    ingot_token previous; /* empty at the start */
    ingot_token verb;     /* the first token of the statement, whose last is its semicolon */
    int depth;            /* how many brackets are open before `token` */
} ingot_scanner;

static inline ingot_scanner ingot_scan(ingot_scope *scope, const char *sql)
{
    const ingot_token first = ingot_first_token(scope, sql);
    const ingot_scanner scanner = {scope, first, {INGOT_TOKEN_END, false, sql, 0}, first, 0};
    return scanner;
}

/* False at the end of the text. Advancing from there stays there. */
static inline bool ingot_scanning(const ingot_scanner *self)
{
    return self->token.kind != INGOT_TOKEN_END;
}

static inline bool ingot_at(const ingot_scanner *self, const char *choices)
{
    return ingot_token_in(self->token, choices);
}

static inline ingot_token ingot_peek(const ingot_scanner *self)
{
    return ingot_token_after(self->scope, self->token);
}

static inline bool ingot_starts_statement(const ingot_scanner *self)
{
    return self->token.start == self->verb.start;
}

/* Whether it stands at a semicolon or at the end of the text. */
static inline bool ingot_ends_statement(const ingot_scanner *self)
{
    return !ingot_scanning(self) || *self->token.start == ';';
}

static inline void ingot_advance(ingot_scanner *self)
{
    const bool ends = ingot_ends_statement(self);
    self->depth += ingot_token_nesting(self->token);
    self->previous = self->token;
    self->token = ingot_peek(self);
    if (ends) {
        self->verb = self->token;
    }
}

/* Advances if the token is one of the choices, and says whether it was. */
static inline bool ingot_accept(ingot_scanner *self, const char *choices)
{
    const bool found = ingot_at(self, choices);
    if (found) {
        ingot_advance(self);
    }
    return found;
}

/* Advances as long as the token is one of the choices. */
static inline void ingot_skip_any(ingot_scanner *self, const char *choices)
{
    while (ingot_at(self, choices)) {
        ingot_advance(self);
    }
}

/* Moves to the next of the choices that is not in brackets of its own, and says whether there is
 * one. If not, it stops at the statement's end. */
static inline bool ingot_skip_to(ingot_scanner *self, const char *choices)
{
    for (const int depth = self->depth; !ingot_ends_statement(self); ingot_advance(self)) {
        if (self->depth <= depth && ingot_at(self, choices)) {
            return true;
        }
    }
    return false;
}

/* Moves to the statement's end, and says whether any token on the way, at whatever depth, was one
 * of the choices. */
static inline bool ingot_finish_statement(ingot_scanner *self, const char *choices)
{
    bool found = false;
    for (; !ingot_ends_statement(self); ingot_advance(self)) {
        found |= ingot_at(self, choices);
    }
    return found;
}

/* Moves to the last part of a dotted name, and returns the part before it. That is of kind
 * INGOT_TOKEN_END if the name has one part, or if the scanner stands at no name. */
static inline ingot_token ingot_skip_qualifiers(ingot_scanner *self)
{
    ingot_token qualifier = {INGOT_TOKEN_END, false, self->token.start, 0};
    while (ingot_token_is_name(self->token) && ingot_token_in(ingot_peek(self), ".")) {
        qualifier = self->token;
        ingot_advance(self);
        ingot_advance(self);
    }
    return qualifier;
}

/* Moves past a dotted name, and returns its parts as ingot_token_name gives them. There are none if
 * the scanner stands at no name. */
static inline ingot_names ingot_read_name(ingot_scanner *self)
{
    ingot_names parts = {NULL, 0, 0};
    for (bool is_due = true; is_due && ingot_token_is_name(self->token);
         is_due = ingot_accept(self, ".")) {
        INGOT_PUSH(self->scope, parts, ingot_token_name(self->scope, self->token));
        ingot_advance(self);
    }
    return parts;
}

/* The text from `start` up to the scanner's token. */
static inline char *ingot_text_since(const ingot_scanner *self, const char *start)
{
    return ingot_copy_bytes(self->scope, start, (size_t)(self->token.start - start));
}

#endif
