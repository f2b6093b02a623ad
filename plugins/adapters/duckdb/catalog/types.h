/* Types: their families, how one widens to another, and conversions that lose nothing. */
#pragma once

#include <ingot/relation.h>

/* A type's name taken apart: DECIMAL(9,2)[] is "DECIMAL", 9, 2 and one level of list. */
typedef struct duckdb_type {
    const char *base; /* in upper case */
    int32_t family;   /* of `base` */
    int32_t size;     /* a length or a precision; 0 if none is written */
    int32_t scale;
    int32_t depth;
    int32_t bits; /* of an integer's or a float's magnitude */
    bool is_unsigned;
} duckdb_type;

/* Takes DuckDB's own spelling, and those aliases whose conversions need a check. */
duckdb_type duckdb_read_type(ingot_scope *scope, const char *spelling);

/* The types directly inside one, as DuckDB spells it: a list's element, a map's key and value, or a
 * struct's fields, which alone have names. */
typedef enum { DUCKDB_SCALAR, DUCKDB_LIST, DUCKDB_MAP, DUCKDB_STRUCT } duckdb_nesting;
duckdb_nesting duckdb_read_members(ingot_scope *scope, const char *type, ingot_columns *members);

ingot_column *duckdb_new_column(ingot_scope *scope, const char *name, const char *type);

const char *duckdb_widen(ingot_scope *scope, const ingot_column *present,
                         const ingot_column *incoming);
const char *duckdb_match_nulls(ingot_scope *scope, const ingot_column *column, const char *left,
                               const char *right);
ingot_names duckdb_distinguish(ingot_scope *scope, const ingot_column *column, const char *value);

/* A rule for the values of a column, or for the elements of its lists, `depth` levels down. */
typedef struct duckdb_guard {
    const char *column;
    int32_t depth;
    const char *violation; /* a condition on `item` */
    const char *complaint; /* follows the column's name */
} duckdb_guard;

/* An expression that gives `result`, or raises an error in a row that breaks the guard's rule. */
const char *duckdb_guarded(ingot_scope *scope, duckdb_guard guard, const char *result);

/* The column as `type`. A plain cast would ignore a text's length, and round '1.5' to an integer.
 */
const char *duckdb_convert(ingot_scope *scope, const char *column, const char *type);
