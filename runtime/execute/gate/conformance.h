/* The contract, held against a relation that was not staged under it, or has changed since. */
#pragma once

#include "execute/job.h"

/* Checks the names and the types of its columns. With `needs_casts`, types that differ are only
 * reported there. */
ingot_status conformance_check_columns(job *self, const char *from, bool *needs_casts);

/* Checks the columns that say `nullable false`. */
ingot_status conformance_check_nulls(job *self, const char *from);
