/* Writes the normalized copy of a source's rows. It replaces the last copy in a single step. */
#pragma once

#include <ingot/files.h>

#include "seed/sources/file_analysis.h"

typedef struct row_copy {
    const file_analysis *analysis;
    ingot_buffer text; /* append a row here, and then call copy_end_row */
    bool names_files;  /* each row must end in INGOT_FILE_COLUMN, with the path that it came from */

    const char *path;
    char *draft; /* NULL once it is in place */
    int descriptor;
    size_t row_start;
    size_t longest_row;
} row_copy;

/* Errors go to the analysis's scope. Closing that scope removes an unfinished copy. */
ingot_status copy_open(const file_analysis *analysis, row_copy **opened);
ingot_status copy_end_row(row_copy *self);
/* Sets the layout's `copy` and `longest_row`. */
ingot_status copy_finish(row_copy *self);
