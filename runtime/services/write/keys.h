/* Comparing rows by key: by each type's own equality, and NULL matches NULL. */
#pragma once

#include <ingot/materialization.h>

#include "checks/columns.h"

typedef struct keyset {
    ingot_columns columns;
    ingot_names with_nulls; /* those in which the source has a NULL; `=` serves for the rest */
    /* Set by a search for repeats when the source's keys nearly fill a range of integers: a
     * condition on `target` that every row with one of those keys passes. */
    const char *range;
    const ingot_rows *foreseen; /* the answer to keys_foresee_repeats, until it is read */
} keyset;

/* `alias.column`, in a form that can be compared, grouped and sorted. */
const char *keys_comparable(ingot_scope *scope, const ingot_column *column, const char *alias);
const char *keys_list(ingot_scope *scope, const ingot_columns *columns, const char *alias);
/* Whether the two rows have the same key. */
const char *keys_match(ingot_ctx *ctx, const keyset *keys, const char *left, const char *right);

/* Queues the scan for the next search for repeated keys now, so that it shares a round trip with an
 * earlier statement. */
void keys_foresee_repeats(ingot_ctx *ctx, const ingot_relation *source, keyset *keys);

/* Each of these scans the source once, and fills `with_nulls`. */
ingot_status keys_find_nulls(ingot_ctx *ctx, const ingot_relation *source, keyset *keys);
ingot_status keys_find_repeats(ingot_ctx *ctx, const ingot_relation *source, keyset *keys,
                               bool *repeated);
/* Fails if a key is repeated, and names that key. If `within`, which is SQL over `source`, is
 * given, rows count as repeats only if they agree in it too. */
ingot_status keys_require_unique(ingot_ctx *ctx, const ingot_relation *source, keyset *keys,
                                 const char *within);

/* `a = 1, b = NULL`, from the first cells of a result's first row. */
const char *keys_display(ingot_scope *scope, const ingot_columns *columns, const ingot_rows *rows);
