/* What the analyses of CSV files and of JSON files share. */
#pragma once

#include "seed/sources/data_files.h"

typedef struct file_analysis {
    ingot_scope *scope;
    const data_files *given;
    ingot_value *layout; /* has `format`, `files` and `folders`; each format adds the rest */
    diagnostics *remarks;
} file_analysis;

ingot_status csv_files_analyse(file_analysis *self);
ingot_status json_files_analyse(file_analysis *self);

/* Reads one file. `scope` closes afterwards, so that memory does not grow with their number. */
typedef ingot_status (*file_visitor)(void *argument, ingot_scope *scope, const char *file);
ingot_status file_analysis_visit_files(const file_analysis *self, file_visitor visit,
                                       void *argument);

/* Whether a file has an ending such as .GZ, which an engine may not recognize as compressed. */
bool file_analysis_has_odd_packing(const file_analysis *self);

static inline void file_analysis_put_flag(const file_analysis *self, ingot_value *entry,
                                          const char *key, bool flag)
{
    ingot_put(self->scope, entry, key, ingot_new_boolean(self->scope, flag));
}
