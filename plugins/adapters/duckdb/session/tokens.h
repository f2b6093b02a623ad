/* The little reading of SQL that the adapter does: names, and where statements end. */
#pragma once

#include <ingot/relation.h>

#define DUCKDB_QUERY_VERBS "select with from values table ( describe show summarize pivot unpivot"

/* The first token that is neither space nor a comment. */
ingot_token duckdb_first_token(ingot_scope *scope, const char *sql);
ingot_token duckdb_token_after(ingot_scope *scope, ingot_token token);

/* Whether it is one of these words or symbols, which spaces separate, in any letter case. */
bool duckdb_token_in(ingot_token token, const char *choices);

static inline bool duckdb_is_among(const char *word, const char *choices)
{
    return duckdb_token_in((ingot_token){.start = word, .length = strlen(word)}, choices);
}

/* What a word or a quoted name stands for; NULL for any other token. */
const char *duckdb_token_name(ingot_scope *scope, ingot_token token);

/* The parts of a dotted name that starts at `*token`, which moves past it. */
ingot_names duckdb_read_name(ingot_scope *scope, ingot_token *token);

/* The statements of a text, without their semicolons. Empty ones are left out. */
typedef INGOT_LIST(ingot_token) duckdb_pieces;
duckdb_pieces duckdb_split(ingot_scope *scope, const char *sql);

/* DuckDB ignores the case of the ASCII letters in a name, quoted or not. */
static inline bool duckdb_same_name(const char *left, const char *right)
{
    return left != NULL && right != NULL && strcasecmp(left, right) == 0;
}

static inline bool duckdb_same_relation(const ingot_relation *left, const ingot_relation *right)
{
    return duckdb_same_name(left->schema, right->schema) &&
           duckdb_same_name(left->name, right->name);
}

/* Each is the same for every spelling of a name. The hash is never 0. */
const char *duckdb_fold(ingot_scope *scope, const char *name);
const char *duckdb_relation_key(ingot_scope *scope, const ingot_relation *relation);
uint64_t duckdb_hash_name(ingot_scope *scope, const ingot_relation *relation);

/* A condition that the columns `schema_name` and `relation_name` spell these. */
const char *duckdb_match_relation(ingot_scope *scope, const char *schema, const char *name);
