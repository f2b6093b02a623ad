/* New files that are written together: all of them, over no existing file, or none. */
#pragma once

#include <ingot/toolkit.h>

typedef struct bundled_file {
    const char *path;   /* from the folder that the bundle is written to */
    const char *text;   /* or else NULL, and */
    const char *source; /* the file to copy */
    bool is_private;
} bundled_file;

typedef INGOT_LIST(bundled_file) bundle;

ingot_status bundle_write(ingot_scope *scope, const bundle *files, const char *folder);
