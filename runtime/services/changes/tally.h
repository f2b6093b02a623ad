/*
 * Compares stored rows with those that the old and the new logic give.
 *
 * Rows are paired by their identity: the unique key, or else the cursor. Within an identity they
 * are multisets, so that neither a repeated key nor a missing one needs a case of its own.
 */
#pragma once

#include <ingot/materialization.h>

/* Each logic runs twice, which shows the values that no run would repeat. */
enum { SIDE_STORED, SIDE_NEW, SIDE_NEW_AGAIN, SIDE_OLD, SIDE_OLD_AGAIN, SIDE_COUNT };

typedef struct tally_sides {
    const ingot_relation *rows[SIDE_COUNT]; /* with the same columns; NULL for one not at hand */
    ingot_columns identity;
    bool old_is_whole; /* see old_logic.h */
    bool approximate;  /* the one value is a floating-point number, whose rounding is no change */
} tally_sides;

/* Counts of rows, each the name of a column of the tally. */
typedef enum tally_count {
    TALLY_PAIRED,   /* stored rows whose identity the new logic gives */
    TALLY_LOST,     /* stored rows that it does not give as they are */
    TALLY_NOVEL,    /* rows that it gives, and neither the table nor the old logic has */
    TALLY_PROVED,   /* stored rows that the old logic gives, and the new does not */
    TALLY_CHANGED,  /* paired rows that differ, where the data is not known to be the cause */
    TALLY_UNSTEADY, /* rows that differ between two runs of one logic */
    TALLY_REPEATED, /* stored rows of which the new logic alone gives more copies */
    TALLY_COUNTS,
} tally_count;

/* Queues the counts for rows that are compared in `values`. */
const ingot_rows *tally_queue(ingot_ctx *ctx, const tally_sides *sides,
                              const ingot_columns *values);
int64_t tally_get(const ingot_rows *tally, tally_count which);

/* A few of the rows behind a count, one a line. */
ingot_status tally_show(ingot_ctx *ctx, const tally_sides *sides, const ingot_columns *values,
                        tally_count which, const char **lines);
