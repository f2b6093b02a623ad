/* Checks the contract on a relation that staging did not check, or that has changed since. */
#pragma once

#include "execute/job.h"

/* Checks the names and the types of its columns. If `needs_casts` is not NULL, a type that differs
 * sets it instead of failing. */
ingot_status conformance_check_columns(job *self, const char *from, bool *needs_casts);

/* Checks the columns that say `nullable false`. */
ingot_status conformance_check_nulls(job *self, const char *from);
