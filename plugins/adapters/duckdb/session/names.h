/* Comparing names as DuckDB does. */
#pragma once

#include <ingot/relation.h>
#include <ingot/tokens.h>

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
