/* What the files that pick an incremental_append's new rows share. */
#pragma once

#include <stdlib.h>

#include "hashes.h"

typedef struct reading {
    ingot_ctx *ctx;
    const char *sql;
    const ingot_relation *staged; /* with its columns */
    const ingot_column *column;   /* the watermark's, among those */
    ingot_columns hashed;         /* all of them, in the types in which they are hashed */
    ingot_columns known_by;       /* those that tell rows apart */
    const ingot_relation *again;  /* the same query, staged once more; NULL until it is needed */
    ingot_buffer late;            /* SQL that adds the new rows of the subsets to the others */
    size_t repeated;              /* how many staged rows are left out */
} reading;

/* Staged rows that may have been written before. */
typedef struct subset {
    const char *condition;
    size_t count;
} subset;

static inline size_t count_at(const ingot_rows *counts, size_t column)
{
    return strtoull(ingot_cell(counts, 0, column), NULL, 10);
}

/* SQL: whether the column is finite, and compares so with the value. Any does with a NULL value. */
static inline const char *finite_rows(ingot_ctx *ctx, const ingot_column *column,
                                      const char *comparison, const char *value)
{
    const char *finite = ingot_sql(ctx->scope, "NOT (%s)", ingot_is_stray(ctx, column));
    return value == NULL ? finite
                         : ingot_sql(ctx->scope, "%s AND %I %s %s", finite, column->name,
                                     comparison, ingot_literal(ctx->scope, column, value));
}
