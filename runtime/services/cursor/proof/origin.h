/* Where the values of a column or an expression come from. Origins point towards the mentions. */
#pragma once

#include "services/cursor/proof/proof.h"
#include "services/cursor/proof/steps.h"

typedef struct origin origin;
typedef INGOT_LIST(origin *) origins;

/* The keys by which a window or a DISTINCT ON brings rows together. */
typedef struct partition {
    origins keys;
    const char *obstacle; /* for a cursor that none of them determines */
} partition;

typedef INGOT_LIST(partition) partitions;

struct origin {
    value_type type; /* if it is not known, there is an obstacle here or on every way down */
    int32_t grain;
    origins inputs;       /* several for the branches of a union */
    const char *obstacle; /* to every mention beneath */

    /* At most one of these is set. */
    const path_step *step; /* that is applied to the one input */
    partitions partitions; /* of the SELECT that gives the one input */
    mention *mention;      /* whose `column` this is */
    const ingot_column *column;

    bool unresolved; /* it is a name that may stand for a column of any mention */
    bool blamed;     /* the mentions beneath have been given an obstacle */
};

origin *origin_of_column(ingot_scope *scope, mention *read, const ingot_column *column);
/* Values of which nothing is known. */
origin *origin_unknown(ingot_scope *scope, const char *obstacle);
/* The same values. `obstacle` may be NULL. */
origin *origin_pass(ingot_scope *scope, origin *input, const char *obstacle);
/* Sets the step's `from`. */
origin *origin_apply(ingot_scope *scope, origin *input, path_step step, const char *session_zone);
/* Adds no step where the cast changes no value. */
origin *origin_cast(ingot_scope *scope, origin *input, value_type type);
/* The values of all branches, in the type that holds them. */
origin *origin_unite(ingot_scope *scope, const origins *branches);

#define NOT_ORDER_KEEPING "the cursor is not an order-keeping function of its column"
