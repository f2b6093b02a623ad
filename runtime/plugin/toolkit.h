/* Gathers the lower layers into the table that every scope carries. */
#pragma once

#include <ingot/toolkit.h>

/* The first scope of the process; all others are opened from it. */
ingot_scope *toolkit_open_root(void);
