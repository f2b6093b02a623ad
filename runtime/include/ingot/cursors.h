/*
 * Cursor windows and batches, as services of a ctx: which stretch of a model's rows a run reads,
 * and the model's query limited to it. The rules of materialization.h for ownership and threads
 * hold here.
 *
 * A value of a cursor is text, as the engine prints it, so that no digit is lost in the state. The
 * engine does the calendar's arithmetic, in the project's time zone.
 */
#ifndef INGOT_CURSORS_H
#define INGOT_CURSORS_H

#include <ingot/writes.h>

enum {
    INGOT_CURSOR_INFERRED = 0,  /* from the column's type */
    INGOT_CURSOR_TIMESTAMP = 1, /* dates too */
    INGOT_CURSOR_INTEGER = 2,
};

enum {
    INGOT_GRAIN_NONE = 0,
    INGOT_GRAIN_SECOND = 1,
    INGOT_GRAIN_MINUTE = 2,
    INGOT_GRAIN_HOUR = 3,
    INGOT_GRAIN_DAY = 4,
    INGOT_GRAIN_MONTH = 5,
    INGOT_GRAIN_YEAR = 6,
    INGOT_GRAIN_WEEK = 7, /* from Monday */
    INGOT_GRAIN_QUARTER = 8,
};

static inline const char *ingot_grain_name(int32_t grain)
{
    const char *const names[] = {"none",  "second", "minute", "hour",   "day",
                                 "month", "year",   "week",   "quarter"};
    return names[grain];
}

/* NONE if no grain has this name. */
static inline int32_t ingot_grain_named(const char *name)
{
    int32_t grain = INGOT_GRAIN_QUARTER;
    while (grain > INGOT_GRAIN_NONE && !ingot_equal(name, ingot_grain_name(grain))) {
        grain--;
    }
    return grain;
}

/* Its greatest length in seconds, by which grains are ordered. */
static inline int64_t ingot_grain_length(int32_t grain)
{
    const int64_t day = 86400;
    const int64_t lengths[] = {0, 1, 60, 3600, day, 31 * day, 366 * day, 7 * day, 92 * day};
    return lengths[grain];
}

/* The coarsest grain that measures the duration, and how many of it that takes. NONE if there is
 * none, as for "1mo2d" or "500ms". */
static inline int32_t ingot_grain_of(ingot_duration duration, int64_t *count)
{
    const int64_t lengths[] = {0, 1, 60, 3600, 86400};
    const int64_t seconds = duration.days * 86400 + duration.microseconds / 1000000;
    if (duration.microseconds % 1000000 != 0 || (duration.months > 0) == (seconds > 0)) {
        return INGOT_GRAIN_NONE;
    }
    if (duration.months > 0) {
        *count = duration.months % 12 == 0 ? duration.months / 12 : duration.months;
        return duration.months % 12 == 0 ? INGOT_GRAIN_YEAR : INGOT_GRAIN_MONTH;
    }
    int32_t grain = INGOT_GRAIN_DAY;
    while (grain > INGOT_GRAIN_SECOND && seconds % lengths[grain] != 0) {
        grain--;
    }
    *count = seconds / lengths[grain];
    return grain;
}

/* Whether the text has the form of a whole number, or starts with a date, as `type` asks. */
static inline bool ingot_is_cursor_value(const char *text, int32_t type)
{
    const char *const digits = "0123456789";
    if (type == INGOT_CURSOR_INTEGER) {
        text += *text == '-';
        return *text != '\0' && text[strspn(text, digits)] == '\0';
    }
    return strspn(text, digits) == 4 && text[4] == '-' && strspn(text + 5, digits) == 2 &&
           text[7] == '-' && strspn(text + 8, digits) == 2;
}

/* A distance along a cursor; all zeros is none. */
typedef struct ingot_distance {
    ingot_duration duration; /* along a timestamp */
    int64_t count;           /* along an integer; for a duration, its seconds */
} ingot_distance;

typedef struct ingot_cursor_input {
    size_t size;
    const char *name; /* of one of the ctx's inputs */
    const char *column;
    bool filtered;  /* filter it by the window, even where that is not proved to change nothing */
    bool watermark; /* the window ends where it does */
    ingot_place place;
} ingot_cursor_input;

typedef INGOT_LIST(const ingot_cursor_input *) ingot_cursor_inputs;

typedef struct ingot_cursor {
    size_t size;
    const char *column; /* of the query's output */
    ingot_place place;
    int32_t type;
    /* NONE for that of the batch size, or else the finest that the column has. A coarser one that
     * the query is seen to have wins. */
    int32_t grain;
    /* Empty for the inputs that the cursor is proved to come from; failing that, the output. */
    ingot_cursor_inputs inputs;
    bool follows_fastest; /* input, instead of waiting for the slowest */
    bool follows_clock;   /* the window ends at the time of the run, whatever the inputs hold */
    bool exclusive;       /* start strictly past the target's greatest value */
    const char *floor;    /* inclusive; may be NULL */
    const char *ceiling;  /* exclusive; may be NULL */
    ingot_distance lookback;
    ingot_distance batch_size;

    /* Since ABI 1.1 */

    /* A window also reads what lies outside its bounds, unless a limit forbids: every row on a
     * first build, the rows past a single watermark, and those whose cursor is NULL or infinite.
     * Stage it with ingot_stage_window, and write it with its `extent` in mind. */
    bool open_ended;
    /* The write adds no row twice, so a window may read again for rows that committed late. */
    bool rereads;
    int32_t strategy; /* of the write, which says how it could harm the stored rows */
} ingot_cursor;

/* How far earlier runs got. All zeros starts at the beginning. */
typedef struct ingot_position {
    size_t size;
    const ingot_relation *target; /* inspected; its greatest cursor is where the window starts */
    int64_t clock;                /* of the run that last wrote it: later values do not count */
    const char *resume;    /* where an unfinished run stopped, or NULL; exact without a `target` */
    ingot_distance replay; /* start at least this far back, this once */

    /* Since ABI 1.1 */

    const char *reach;        /* start at or before this value, this once; may be NULL */
    const ingot_value *state; /* holds the `progress` of the last window that was written */
    bool reach_keeps;         /* the stretch that `reach` adds may lose no stored row */
} ingot_position;

/* From `start` until just before `end`. Both are NULL when that holds nothing. An open-ended window
 * may lack them until it is staged. */
typedef struct ingot_window {
    size_t size;
    const char *column; /* of the output, as the engine spells it */
    const char *start;
    const char *end;
    bool requested;                             /* the command line set a bound */
    const char *condition;                      /* SQL: whether a row of the output is inside */
    const struct ingot_cursor_binding *binding; /* the host's */

    /* Since ABI 1.1 */

    /* SQL: whether a row is among those that are read. `condition` is true only for those that the
     * inputs vouch for, so that a stored row which the query no longer gives may be deleted. */
    const char *extent;
    const char *reads_from;      /* the least value that is read; NULL if there is no such bound */
    const ingot_value *progress; /* entries of the state, to commit with its rows */
} ingot_window;

typedef INGOT_LIST(const ingot_window *) ingot_windows;

/* Append-only. Use the wrappers below. */
struct ingot_cursor_services {
    size_t size;
    ingot_status (*check)(ingot_ctx *ctx, const ingot_cursor *cursor, const ingot_columns *columns);
    ingot_status (*find_window)(ingot_ctx *ctx, const ingot_cursor *cursor,
                                const ingot_position *position, const ingot_window **window);
    ingot_status (*split)(ingot_ctx *ctx, const ingot_window *window, const ingot_relation *emptied,
                          ingot_windows *batches);
    const char *(*batch_order)(ingot_ctx *ctx, const ingot_window *window);
    ingot_status (*render)(ingot_ctx *ctx, const ingot_window *window, const char **sql);
    ingot_status (*remove_nulls)(ingot_ctx *ctx, const char *column, const ingot_relation **staged);
    ingot_status (*stored_value)(ingot_ctx *ctx, const char *sql, const ingot_column *column,
                                 const char **value);
    ingot_status (*stage)(ingot_ctx *ctx, const ingot_window **window, uint32_t flags,
                          const ingot_relation *target, const ingot_relation **staged);
    ingot_status (*between)(ingot_ctx *ctx, const ingot_window *window, const char *start,
                            const char *end, const ingot_window **between);
    ingot_status (*read_mark)(ingot_ctx *ctx, const ingot_relation *relation,
                              const ingot_column *column, const char **mark);
    const char *(*is_stray)(ingot_ctx *ctx, const ingot_column *column);
    ingot_status (*rows_past)(ingot_ctx *ctx, const ingot_column *column, const char *mark,
                              bool inclusive, const char **sql);
    bool (*is_shared)(ingot_ctx *ctx);
    bool (*was_remade)(ingot_ctx *ctx);
    const char *(*is_ahead)(ingot_ctx *ctx, const ingot_column *column);
    ingot_status (*list_open)(ingot_ctx *ctx, const ingot_column *column, const ingot_value **open);
};

/* Fails unless the query's `columns` have one that can be this cursor. */
static inline ingot_status ingot_check_cursor(ingot_ctx *ctx, const ingot_cursor *cursor,
                                              const ingot_columns *columns)
{
    return ctx->cursors->check(ctx, cursor, columns);
}

/*
 * The window that this run should read, within the command line's bounds, which it also reports.
 * In `plan` it is NULL when it depends on an input that the build has yet to write.
 */
static inline ingot_status ingot_find_window(ingot_ctx *ctx, const ingot_cursor *cursor,
                                             const ingot_position *position,
                                             const ingot_window **window)
{
    return ctx->cursors->find_window(ctx, cursor, position, window);
}

/*
 * The window's batches, in order, without those in which neither the inputs nor `emptied` have a
 * row. That is the table that the batches delete from, or NULL.
 */
static inline ingot_status ingot_split_window(ingot_ctx *ctx, const ingot_window *window,
                                              const ingot_relation *emptied, ingot_windows *batches)
{
    return ctx->cursors->split(ctx, window, emptied, batches);
}

/* SQL over a row of the output that is equal within a batch, and greater in a later one. */
static inline const char *ingot_batch_order(ingot_ctx *ctx, const ingot_window *window)
{
    return ctx->cursors->batch_order(ctx, window);
}

/* The model's query, giving only the rows that the window reads. Unless it is open-ended, rows with
 * a NULL cursor may be among them, so that ingot_remove_null_cursors can count them. */
static inline ingot_status ingot_render_window(ingot_ctx *ctx, const ingot_window *window,
                                               const char **sql)
{
    return ctx->cursors->render(ctx, window, sql);
}

/*
 * Stages the window's rows, with the flags of ingot_stage_as. `*window` may become another, which
 * has the bounds that those rows show. `target` is the table that they will be written to, or NULL.
 * Neither the rows nor the `condition` then replace what it holds and the inputs have lost.
 */
static inline ingot_status ingot_stage_window(ingot_ctx *ctx, const ingot_window **window,
                                              uint32_t flags, const ingot_relation *target,
                                              const ingot_relation **staged)
{
    return ctx->cursors->stage(ctx, window, flags, target, staged);
}

/* A window on the same cursor that reads exactly from `start` until just before `end`. Either may
 * be NULL for no bound. */
static inline ingot_status ingot_window_between(ingot_ctx *ctx, const ingot_window *window,
                                                const char *start, const char *end,
                                                const ingot_window **between)
{
    return ctx->cursors->between(ctx, window, start, end, between);
}

/* Deletes the staged rows whose `column` is NULL, warns of them, and corrects the `rows`. */
static inline ingot_status ingot_remove_null_cursors(ingot_ctx *ctx, const char *column,
                                                     const ingot_relation **staged)
{
    return ctx->cursors->remove_nulls(ctx, column, staged);
}

/* SQL over a row of `sql` for a described `column` as it will be stored, so that a condition on the
 * query agrees with one on the table. That takes a cast where a declared type changes the value. */
static inline ingot_status ingot_stored_value(ingot_ctx *ctx, const char *sql,
                                              const ingot_column *column, const char **value)
{
    return ctx->cursors->stored_value(ctx, sql, column, value);
}

/* Marks, for a column of any type that has an order */

/* The column's greatest value that is not infinite; NULL if it has none. An INGOT_QUERY is read
 * where the model's query runs. */
static inline ingot_status ingot_read_mark(ingot_ctx *ctx, const ingot_relation *relation,
                                           const ingot_column *column, const char **mark)
{
    return ctx->cursors->read_mark(ctx, relation, column, mark);
}

/* SQL: whether the column is NULL or infinite. Such a row is neither before nor past any mark. */
static inline const char *ingot_is_stray(ingot_ctx *ctx, const ingot_column *column)
{
    return ctx->cursors->is_stray(ctx, column);
}

/* SQL: whether the column is dated after the start of the run. Such a row must move no mark, or the
 * rows before it would be passed over. NULL for a column that holds no dates. */
static inline const char *ingot_is_ahead(ingot_ctx *ctx, const ingot_column *column)
{
    return ctx->cursors->is_ahead(ctx, column);
}

/* The transactions that may yet add rows before the column's greatest value in the query, as the
 * keys of a mapping. One that a later run lacks has ended. Call it just before the rows are read.
 */
static inline ingot_status ingot_list_open(ingot_ctx *ctx, const ingot_column *column,
                                           const ingot_value **open)
{
    return ctx->cursors->list_open(ctx, column, open);
}

/* The model's query, giving the rows whose described `column` is past `mark`, or at it if
 * `inclusive`, and the strays. Without a mark, it gives all. */
static inline ingot_status ingot_rows_past(ingot_ctx *ctx, const ingot_column *column,
                                           const char *mark, bool inclusive, const char **sql)
{
    return ctx->cursors->rows_past(ctx, column, mark, inclusive, sql);
}

/* Whether other models of the project write the destination too, so that its mark may be theirs. */
static inline bool ingot_is_shared(ingot_ctx *ctx)
{
    return ctx->cursors->is_shared(ctx);
}

/* Whether another table has ever taken the place of the one that Ingot wrote, as in a restore. A
 * stored mark may then be out of date. False where the engine cannot tell. */
static inline bool ingot_was_remade(ingot_ctx *ctx)
{
    return ctx->cursors->was_remade(ctx);
}

#endif
