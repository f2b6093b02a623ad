/*
 * A transaction that is open during a run may commit rows behind the watermark. Each run notes the
 * open ones, and the first to find one ended reads again from where the watermark then stood.
 *
 * Those rows are too many to hash, so the table must tell which of them it has. It can, unless
 * others have drained it or written to it. So each entry of the watermark's `open` has:
 *
 *   from      the watermark before that run; missing if there was none
 *   strict    the rows at it were not known, and do not count
 *   written   how many rows the sink has written from there on
 *   run       the time of that run
 */
#pragma once

#include "reading.h"
#include "watermark.h"

typedef struct late_commits {
    const ingot_value *open;  /* now */
    const ingot_value *ended; /* the entry to read again from; NULL if there is none */
} late_commits;

ingot_status late_commits_find(ingot_ctx *ctx, const watermark *mark, late_commits *found);

/* How many finite rows the stage has that are not behind the watermark, and how many are new. */
typedef struct usual_rows {
    size_t staged;
    size_t added;
} usual_rows;

/* Adds the rows `behind` the watermark that were not written to the late ones, and gives the next
 * `open`. `mark` is as the run found it. */
ingot_status late_commits_take(reading *self, const late_commits *found, const watermark *mark,
                               const subset *behind, usual_rows usual, const ingot_value **open);
