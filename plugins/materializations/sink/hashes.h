/*
 * Recognising rows by hashes that the destination's engine computes.
 *
 * A row is hashed in parts, so that a column which reads the clock, or one that was updated, can
 * later be told from the others. Each part is one column, unless there are so many rows that the
 * state would grow large.
 */
#pragma once

#include <ingot/plugin.h>

enum { HASH_LENGTH = 12 };

typedef struct row_part {
    ingot_names columns;
    const char *types;
    bool is_time;
    const char *hashes; /* one after another, in the order of the rows */
} row_part;

typedef struct hashed_rows {
    size_t count;
    INGOT_LIST(row_part) parts;
    ingot_names ids; /* for hashes_select, if the set needs them; they are not stored */
} hashed_rows;

/* Some rows of a relation. */
typedef struct row_set {
    const ingot_relation *relation; /* with its columns */
    const char *condition;
    ingot_columns columns; /* to hash, each as the type that it has here */
    bool needs_ids;
} row_set;

static inline const char *hash_at(const row_part *part, size_t row)
{
    return part->hashes + row * HASH_LENGTH;
}

/* Divides the columns into parts that suit this number of rows, without hashing any. The first
 * column always has a part to itself. */
hashed_rows hashes_lay_out(ingot_scope *scope, const ingot_columns *columns, size_t rows);
/* Leaves out the parts that have a column which `columns` lack. */
hashed_rows hashes_limit(ingot_scope *scope, const hashed_rows *rows, const ingot_columns *columns);
bool hashes_have_same_parts(ingot_scope *scope, const hashed_rows *left, const hashed_rows *right);

/* Hashes the set in the parts of `layout`, all of whose columns it has. */
ingot_status hashes_read(ingot_ctx *ctx, const row_set *set, const hashed_rows *layout,
                         hashed_rows *rows);
/* An aggregate over the set's relation that differs if the set's rows do. */
const char *hashes_checksum(ingot_scope *scope, const row_set *set);
/* A SELECT of the set's rows that have these `ids`. */
const char *hashes_select(ingot_scope *scope, const row_set *set, const ingot_names *ids);

/* Adds those rows of `others`, which has the same parts, that are not to be `left_out`. */
void hashes_add(ingot_scope *scope, hashed_rows *rows, const hashed_rows *others,
                const bool *left_out);

ingot_value *hashes_to_state(ingot_scope *scope, const hashed_rows *rows);
hashed_rows hashes_from_state(ingot_scope *scope, const ingot_value *state);
