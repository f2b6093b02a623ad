/* The little reading of SQL that the adapter does: names, and where statements end. */
#ifndef DUCKDB_TOKENS_H
#define DUCKDB_TOKENS_H

#include <ingot/relation.h>

/* The first token that is neither space nor a comment. */
ingot_token duckdb_first_token(ingot_scope *scope, const char *sql);
ingot_token duckdb_token_after(ingot_scope *scope, ingot_token token);

/* Whether it is one of these words or symbols, which spaces separate, in any letter case. */
bool duckdb_token_in(ingot_token token, const char *choices);

/* What a word or a quoted name stands for; NULL for any other token. */
const char *duckdb_token_name(ingot_scope *scope, ingot_token token);

/* The parts of a dotted name that starts at `*token`, which moves past it. */
ingot_names duckdb_read_name(ingot_scope *scope, ingot_token *token);

/* The statements of a text, without their semicolons. Empty ones are left out. */
typedef INGOT_LIST(ingot_token) duckdb_pieces;
duckdb_pieces duckdb_split(ingot_scope *scope, const char *sql);

/* DuckDB ignores the case of names, quoted or not. */
static inline bool duckdb_same_name(const char *left, const char *right)
{
    return left != NULL && right != NULL && strcasecmp(left, right) == 0;
}

/* The same for every spelling of the relation's name, and never 0. */
uint64_t duckdb_hash_name(ingot_scope *scope, const ingot_relation *relation);

#endif
