/*
 * Selectors: `name`, a glob, `tag:t`, `path:p`, `source:s`, `seed:s`, `+x`, `x+` and `a~b`. A space
 * is union, and a comma is intersection.
 */
#pragma once

#include "compile/compiled.h"

/* Sets `marked`, which has an entry for each node by its `index`, for all that `selectors` match.
 * Each that matches nothing is an error. */
bool selector_mark(ingot_scope *scope, const compiled_project *compiled,
                   const ingot_names *selectors, bool *marked, diagnostics *found);
