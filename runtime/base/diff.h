/* The difference between two texts, line by line. */
#pragma once

#include <ingot/toolkit.h>

/* Lines that open with "-" or "+", and a few unchanged ones around them that open with a space. */
const char *diff_lines(ingot_scope *scope, const char *before, const char *after);
