/*
 * Turns a decision into a window. It refuses to lose rows, or to mix rows of old and new logic
 * without the user's consent.
 *
 * It keeps three entries of the state. `seen` says which writes upstream have been applied.
 * `unasked` says that the replay which is still due was not the user's wish. `older` says that some
 * rows are of an older version.
 */
#pragma once

#include "decision.h"
#include "microbatch.h"

/* Finds the window of a rebuild. It only reads, and fails if the rebuild must not happen. */
ingot_status following_find_rebuild(ingot_ctx *ctx, const header *model, const decision *next,
                                    run_window *planned);
/* Likewise, for a write to `target`. */
ingot_status following_find_update(ingot_ctx *ctx, const header *model, const decision *next,
                                   const ingot_relation *target, run_window *planned);

/* Checks the stored rows that the run leaves as they are, and sets the state that commits with the
 * run. */
ingot_status following_accept(ingot_ctx *ctx, const header *model, const decision *next,
                              const ingot_relation *target, const run_window *planned);
