/* The file that takes a source's judged rows. It replaces the last one in a single step. */
#pragma once

#include <ingot/files.h>

#include "seed/sources/judgement.h"

typedef struct row_copy {
    const judgement *judged;
    ingot_buffer text; /* append a row here, and then call copy_end_row */
    bool names_files;  /* each row must end in INGOT_FILE_COLUMN, with the path that it came from */

    const char *path;
    char *draft; /* NULL once it is in place */
    int descriptor;
    size_t row_start;
    size_t longest_row;
} row_copy;

/* Errors go to the judgement's scope, whose closing removes an unfinished copy. */
ingot_status copy_open(const judgement *judged, row_copy **opened);
ingot_status copy_end_row(row_copy *self);
/* Sets the layout's `copy` and `longest_row`. */
ingot_status copy_finish(row_copy *self);
