/*
 * Carrying a decision out without mixing two meanings in the table, and without losing its rows.
 *
 * The state holds `seen`, how far the writes upstream have been followed; `unasked`, whether a
 * replay that is still due was; and `older`, whether some rows are of an older version.
 */
#pragma once

#include "decision.h"
#include "microbatch.h"

/* The course of a rebuild. Only reads, and fails if the rebuild must not happen. */
ingot_status following_find_rebuild(ingot_ctx *ctx, const header *model, const decision *next,
                                    course *route);
/* Likewise, for a write to `target`. */
ingot_status following_find_update(ingot_ctx *ctx, const header *model, const decision *next,
                                   const ingot_relation *target, course *route);

/* Judges the rows that the course leaves as they are, and sets the state that commits with it. */
ingot_status following_accept(ingot_ctx *ctx, const header *model, const decision *next,
                              const ingot_relation *target, const course *route);
