/* The difference between two texts, line by line. */
#pragma once

#include <ingot/toolkit.h>

/* Removed lines start with "-" and added ones with "+". A few unchanged lines around them start
 * with a space. */
const char *diff_lines(ingot_scope *scope, const char *before, const char *after);
