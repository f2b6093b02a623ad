/* A cursor tied to the columns that it runs along. */
#pragma once

#include "services/cursor/proof/proof.h"

/* A column that holds values of the cursor, or from which the query computes them. */
typedef struct cursor_track {
    const char *input; /* its name; NULL for the query's output */
    const ingot_relation *relation;
    const ingot_column *column;
    const mention *proved; /* how the cursor follows from it; NULL if that is not known */
    int32_t grain;         /* each of its values stands for a whole period of this */
    bool ordered;          /* the header orders that it be filtered */
    bool watermark;
    bool has_strays; /* found by the search for the window */
    bool moves;      /* a model above moves its rows, so that a rising least value is no loss */
} cursor_track;

/* The rows that a window reads. It replaces only those between its own start and end. */
typedef struct cursor_span {
    bool finite;      /* it reads those from `low` until just before `high` */
    const char *low;  /* NULL for no bound */
    const char *high; /* likewise */
    bool strays;      /* it reads those whose cursor is NULL or infinite */
} cursor_span;

/* The stored rows that a window must spare. Each value of the cursor may be NULL for none. */
typedef struct cursor_kept {
    const char *replaces_from; /* before it, only the values or keys that are given are replaced */
    const char *intact_from;   /* before it, an input has lost rows */
    const char *reached_from;  /* the ordinary start, if the window reaches back with caution */
    const char *split;         /* the last run read rows of this value, and all are gone */
    bool strays;               /* an input has lost those too */
    bool asks_output;          /* no input tells where the query's rows start */
} cursor_kept;

typedef struct ingot_cursor_binding {
    const ingot_cursor *cursor;
    const ingot_column *column; /* of the output */
    const char *stored;         /* SQL for it over a row of the query, in its declared type */
    const char *passed;         /* SQL for a value that rows must be strictly past; may be NULL */
    bool integer;
    bool clocks_change; /* the project's time zone is not UTC */
    int32_t grain;      /* NONE for an integer */
    const char *type;   /* in which bounds are worked out */

    proof proof;
    const char **mentioned; /* the input of each of the proof's mentions */
    INGOT_LIST(cursor_track) tracks;
    bool follows_output; /* no input is a watermark, so the last track is the query itself */
    bool pending;        /* in `plan`: an input that the window depends on is still to be written */

    const ingot_value *earlier; /* what progress.c stored for this cursor; may be NULL */
    const char *ordinary_start; /* of the whole window, even if that replaces nothing */
    cursor_kept kept;

    /* Each window has a copy of the binding, with these of its own. */
    cursor_span reads;
    const char *query_start; /* the values of __cursor_start() and __cursor_end() */
    const char *query_end;
    bool reads_behind;            /* it reads again before `ordinary_start` */
    struct window_search *search; /* set if the end is to be read from the staged rows */
} cursor_binding;

/* Finds the output column, and what its type implies. */
ingot_status cursor_bind_output(ingot_ctx *ctx, const ingot_cursor *cursor,
                                const ingot_columns *columns, cursor_binding *binding);
/* Fails unless the column can hold values of the cursor. */
ingot_status cursor_require_fit(ingot_scope *scope, const cursor_binding *binding,
                                const ingot_column *column, ingot_place place);

/* The longer of two grains. */
int32_t cursor_coarser(int32_t one, int32_t other);
/* The finest grain that the column's type has; NONE for a number. */
int32_t cursor_finest(const ingot_column *column);

/* Behind ingot_stored_value. */
ingot_status cursor_stored_value(ingot_ctx *ctx, const char *sql, const ingot_column *column,
                                 const char **value);
/* What to write after FROM to read the cursor of a rendering of the model's query. */
const char *cursor_output(ingot_scope *scope, const cursor_binding *binding, const char *query);
/* SQL for the cursor that a value of the track leads to, in the binding's `type`. */
const char *cursor_of_track(ingot_scope *scope, const cursor_binding *binding,
                            const cursor_track *track, const char *value);

/* Whether several watermarks are declared, and the window ends with the slowest. */
bool cursor_waits_for_slowest(const cursor_binding *binding);
