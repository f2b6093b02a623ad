/* The order-keeping functions that may lead from a column to a cursor. */
#pragma once

#include <ingot/cursors.h>

#define PROOF_ZONED "TIMESTAMP WITH TIME ZONE"
#define PROOF_LOCAL "TIMESTAMP"

typedef struct value_type {
    int32_t family; /* OTHER if it is not known */
    const char *name;
} value_type;

typedef enum step_kind { STEP_CAST, STEP_TRUNCATE, STEP_SHIFT, STEP_ZONE } step_kind;

typedef struct path_step {
    step_kind kind;
    value_type from;
    value_type to;
    int32_t grain;           /* of a truncation */
    const char *zone;        /* of a change of zone or a truncation; NULL for the session's */
    ingot_duration duration; /* of a shift of a timestamp: months alone, or else no months */
    int64_t count;           /* of a shift of an integer, or in days of a date */
} path_step;

typedef INGOT_LIST(const path_step *) path_steps;

typedef struct cursor_path {
    path_steps steps;         /* in the order in which they apply */
    const char *session_zone; /* its name, or NULL */
} cursor_path;

/* The type that holds any date, or any timestamp of the family to the microsecond. */
value_type steps_plain_type(int32_t family);
bool steps_is_time(value_type type);
/* Whether a cast to this type may round a timestamp. */
bool steps_may_round(value_type type);
/* Whether it may hold fractions of a microsecond. */
bool steps_may_be_finer(value_type type);

/* The grain of the step's values, given that of the values which it takes. */
int32_t steps_grain_after(const path_step *step, int32_t grain, const char *session_zone);
/* The coarsest grain whose periods make up those of both. */
int32_t steps_common_grain(int32_t one, int32_t other);

/* Whether two values of a column that give the same `key` must give the same `cursor`. */
bool steps_determine(const path_steps *key, const path_steps *cursor);
