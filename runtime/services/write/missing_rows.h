/* Which of a source's rows a target does not hold yet. Both sides are aligned to `columns`. */
#pragma once

#include "services/write/keys.h"

typedef struct row_sides {
    const ingot_relation *source;
    const ingot_relation *target;
    ingot_columns columns;
} row_sides;

/* Each gives a SELECT of the missing rows. */
ingot_status missing_rows_by_key(ingot_ctx *ctx, const row_sides *sides, keyset *keys,
                                 const char **query);
/* `window` and `cursor` are those of ingot_write. */
ingot_status missing_rows_by_value(ingot_ctx *ctx, const row_sides *sides,
                                   const ingot_columns *identity, const char *window,
                                   const ingot_column *cursor, const char **query);
