/* For a plan: asks the engine whether it will refuse what the build is going to do. */
#pragma once

#include "execute/job.h"

/* The model is to have `columns`, which are empty if they are not known or do not change. With
 * `replaces` they are those of a new relation, and otherwise of the present one, altered. */
ingot_status foresee_build(job *self, const ingot_columns *columns, bool replaces);

/* The same, for a change to the destination's columns. */
ingot_status foresee_alter(job *self, const ingot_alteration *alteration);

/* Reports how a table with these columns would be published: as a new one, or else by a refill. */
ingot_status foresee_method(ingot_ctx *ctx, const ingot_columns *columns, bool replaces);

/* The indexes that the build drops from a destination that may be replicated, and otherwise none.
 * `columns` are the table's afterwards, and may be empty. */
ingot_names foresee_dropped_indexes(job *self, const ingot_columns *columns);
