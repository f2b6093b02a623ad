/*
 * `ingot check`: the engine binds a node against its inputs as the build would leave them.
 *
 * A selected input stands in as an empty query with the columns found for it, so nothing is
 * created, no row is read, and no lock is held from one node to the next.
 */
#pragma once

#include "execute/job.h"

ingot_status check_node(job *self);

/* Finds the columns that the node would have, and leaves them for its children. Breaches of its
 * contract go to `found`; it fails only if the columns cannot be known. */
ingot_status check_shape(job *self, diagnostics *found, ingot_columns *columns);

/* Has the engine check the model's expectations, and its audits if `with_audits` is set, against an
 * empty relation with these columns. */
void bind_checks(job *self, const ingot_columns *columns, bool with_audits, diagnostics *found);
