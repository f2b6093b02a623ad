/* A cursor tied to the columns that it runs along, and SQL for moving along it. */
#pragma once

#include <ingot/cursors.h>

/* A column that holds values of the cursor. */
typedef struct cursor_track {
    const char *input; /* its name; NULL for the query's output or the target */
    const char *from;  /* what to write after FROM */
    const ingot_column *column;
    bool filtered;
    bool watermark;
} cursor_track;

typedef struct ingot_cursor_binding {
    const ingot_cursor *cursor;
    const ingot_column *column; /* of the output */
    const char *stored;         /* SQL for it over a row of the query, in its declared type */
    const char *passed;         /* SQL for a value that rows must be strictly past; may be NULL */
    bool integer;
    int32_t grain;    /* NONE for an integer */
    const char *type; /* in which bounds are worked out */
    INGOT_LIST(cursor_track) tracks;
    bool follows_output; /* there are no cursor inputs, so the one track is the query itself */
    bool pending;        /* in `plan`: an input is still to be written, so there are no tracks */
} cursor_binding;

/* Finds the output column, and what its type implies. */
ingot_status cursor_bind_output(ingot_ctx *ctx, const ingot_cursor *cursor,
                                const ingot_columns *columns, cursor_binding *binding);
/* Finds the inputs' tracks. The output's `from` is left for the caller. */
ingot_status cursor_bind_inputs(ingot_ctx *ctx, cursor_binding *binding);

/* Behind ingot_stored_value. */
ingot_status cursor_stored_value(ingot_ctx *ctx, const char *sql, const ingot_column *column,
                                 const char **value);
/* What to write after FROM to read the cursor of a rendering of the model's query. */
const char *cursor_output(ingot_scope *scope, const cursor_binding *binding, const char *query);

/* SQL in the binding's `type`, from SQL in it. */

const char *cursor_value(ingot_scope *scope, const cursor_binding *binding, const char *text);
/* `sql` has the type of `column`. */
const char *cursor_convert(ingot_scope *scope, const cursor_binding *binding,
                           const ingot_column *column, const char *sql);
const char *cursor_floor(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                         const char *sql);
/* The start of the next grain. */
const char *cursor_past_grain(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                              const char *sql);
/* The least value that is greater. */
const char *cursor_past_value(ingot_scope *scope, const cursor_binding *binding, const char *sql);
/* The start of the grain that lies `distance` before that of `sql`. */
const char *cursor_back(ingot_scope *scope, const cursor_binding *binding, const char *sql,
                        ingot_distance distance);

/* A bound as the model's query sees it, in the output's own type. NULL gives NULL. */
const char *cursor_bound(ingot_scope *scope, const cursor_binding *binding, const char *text);
/* Whether `sql` lies between the window's bounds. */
const char *cursor_within(ingot_scope *scope, const ingot_window *window, const char *sql);
/* Whether an output row whose cursor is `sql` belongs to the window. */
const char *cursor_condition(ingot_scope *scope, const ingot_window *window, const char *sql);
ingot_window *cursor_new_window(ingot_scope *scope, const cursor_binding *binding,
                                const char *start, const char *end);

/* Says that `count` rows of an input, or of the output if that is NULL, are in no window. */
void cursor_warn_left_out(ingot_ctx *ctx, const char *input, const char *column, const char *what,
                          int64_t count);
