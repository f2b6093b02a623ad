/* The limits that the header and the command line put on a window. */
#pragma once

#include "services/cursor/search.h"

/* Fills the search's `floor`, `ceiling`, `requested_start` and `requested_end`. */
ingot_status requested_read(window_search *search);
