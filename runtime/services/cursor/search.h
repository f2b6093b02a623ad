/* What the files that find a window share: window.c, extremes.c, purges.c, rereads.c, branches.c
 * and progress.c. */
#pragma once

#include "services/cursor/binding.h"

/* A track's finite values, as values of the cursor. All are NULL if it has none. */
typedef struct track_extremes {
    const char *least;
    const char *greatest;
    const char *present; /* the greatest that is not in the future; read only for the slowest */
    const char *settled; /* the rows that are still to come will not be before it */
    const char *intact;  /* it has lost rows before this; may be set when the others are not */
} track_extremes;

typedef struct window_search {
    ingot_ctx *ctx;
    cursor_binding *binding;
    const ingot_position *position;
    const ingot_value *earlier; /* what progress.c stored for this cursor; may be NULL */

    /* SQL. Those of the command line are NULL where it sets none. */
    const char *floor;
    const char *ceiling;
    const char *requested_start;
    const char *requested_end;

    /* The target's greatest value that counts, as the cursor's and in the column's own type. */
    const char *stored;
    const char *stored_exactly;
    track_extremes *extremes; /* for each track */

    const char *reread; /* SQL for how far before the window to read again; may be NULL */
    bool rereads_all;
    ingot_value *open;     /* the transactions that are open, by their names */
    ingot_value *branches; /* where each branch of a union stands; may be NULL */
    ingot_value *inputs;   /* what purges.c and starts.c note; may be NULL */
} window_search;

static inline bool search_is_requested(const window_search *self)
{
    return self->requested_start != NULL || self->requested_end != NULL;
}

/* Fills `stored` and, for each track that has a relation, `extremes` and `has_strays`. */
ingot_status extremes_read(window_search *self, bool of_target);

/* Sets each track's `moves`. */
ingot_status purges_find_moving(window_search *self);
/* What to add to the columns, and to the FROM, of a SELECT of a track's extremes `low` and `high`.
 * The argument `high` is SQL for the latter, but no later than the present. */
const char *purges_columns(const window_search *self, size_t index, const char *high,
                           const char **from);
/* Takes those columns, which start at `first`. */
void purges_take(window_search *self, size_t index, const ingot_rows *answer, size_t first);
/* SQL for the value from which no input has lost rows; NULL in SQL if none has. */
const char *purges_intact_from(const window_search *self);

/* Fills `open`, once. Call it when the extremes are queued, and before any rows are read. */
ingot_status rereads_list_open(window_search *self);
/* Fills `reread`, once the extremes are read. */
ingot_status rereads_find(window_search *self);
/* Has the run read again from `value` at the latest. That is SQL, and a NULL asks for nothing. */
static inline void rereads_add(window_search *self, const char *value)
{
    self->reread = self->reread == NULL
                       ? value
                       : ingot_sql(self->ctx->scope, "%{least}(%s, %s)", self->reread, value);
}
/* The part of rereads_find that fills `branches`. */
ingot_status branches_find(window_search *self);
/* Gives the newly seen transactions the value from which this run went on, if there is one. */
void rereads_date_open(const window_search *self, const char *reached);

/* What the window's rows commit with. `reached` is where this run went on from, and `mark` where
 * the next will. Either may be NULL. */
const ingot_value *progress_of_window(const window_search *self, const char *reached,
                                      const char *mark);
/* The state's entry for the cursor of this column; NULL if there is none. */
const ingot_value *progress_read(const ingot_value *state, const char *column);
