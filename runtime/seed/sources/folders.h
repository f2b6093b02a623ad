/* The columns that folders named key=value add to the files in them. */
#pragma once

#include "seed/sources/data_files.h"

/* Makes a layout's `folders`, keyed by name. Folders above the project's root do not count. */
ingot_value *folders_analyse(ingot_scope *scope, const data_files *given);
