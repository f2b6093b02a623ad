/*
 * Which mentions of a query's inputs can be filtered by a cursor without changing the query's rows.
 *
 * A mention is proved when the output's cursor is an order-keeping function of one of its columns,
 * and an output row depends on no row of that mention whose cursor would differ from its own. Any
 * filter that keeps at least the rows which lead into a range of the cursor then gives the same
 * output rows in that range. Whatever is not understood is not proved.
 */
#pragma once

#include <ingot/cursors.h>

/* One place where the query reads an input. */
typedef struct mention {
    const char *marker;    /* the unqualified table name that stands for it in the query */
    ingot_columns columns; /* the input's */

    /* Set by proof_find. */
    const char *obstacle; /* why it may not be filtered, as a clause for the user; NULL if it may */
    const ingot_column *column;     /* that the cursor comes from; set only if it is proved */
    const struct cursor_path *path; /* the steps from that column to the cursor */
} mention;

typedef struct proof {
    INGOT_LIST(mention) mentions; /* given by the caller */
    /* The cursor of every output row comes from a proved mention. */
    bool complete;
    /* The unit that the query truncates the cursor of every row to, whether or not anything is
     * proved; NONE if there is none to be seen. */
    int32_t grain;
} proof;

/*
 * `query` is the model's, with a marker for each mention. `cursor` is its output column as it is
 * stored, so a declared type counts as a last cast. A query that cannot be parsed proves nothing,
 * and is no failure.
 */
ingot_status proof_find(ingot_connection *connection, const char *query, const ingot_column *cursor,
                        proof *found);

/* The rest are for a proved mention. They give SQL in which its column is unqualified. */

/*
 * A condition that holds for at least the rows whose cursor is from `start` until just before
 * `end`, and that an index on the column can serve. The bounds are SQL for values of the cursor,
 * and one of them may be NULL for no bound.
 */
const char *proof_filter(ingot_scope *scope, const mention *proved, const char *start,
                         const char *end);

/* The cursor that a row gives if its column holds `value`, which is SQL. */
const char *proof_cursor_of(ingot_scope *scope, const mention *proved, const char *value);

/* The period that a value of the cursor stands for, if one of the column stands for `grain`. It is
 * NONE where the steps leave periods that no grain describes. */
int32_t proof_grain_of(const mention *proved, int32_t grain);

/* Whether the cursor is the column itself. */
bool proof_is_direct(const mention *proved);
