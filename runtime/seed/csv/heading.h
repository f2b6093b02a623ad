/* Detects a file without a header, whose first row is data and not the names of columns. */
#pragma once

#include "seed/csv/rows.h"

/* Whether one of `names` is plainly a value, of the same kind as the one in the row `below`. */
bool heading_is_data(const ingot_names *names, const csv_row *below);
