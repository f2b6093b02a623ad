/* The columns that folders named key=value add to the files in them. */
#pragma once

#include "seed/sources/data_files.h"

/* A layout's `folders`, by name. Folders above the project are none of them. */
ingot_value *folders_judge(ingot_scope *scope, const data_files *given);
