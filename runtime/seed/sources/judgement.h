/* What the judges of CSV and of JSON share. */
#pragma once

#include "seed/sources/data_files.h"

typedef struct judgement {
    ingot_scope *scope;
    const data_files *given;
    ingot_value *layout; /* has `format`, `files` and `folders`; a judge adds the rest */
    diagnostics *remarks;
} judgement;

ingot_status csv_files_judge(judgement *self);
ingot_status json_files_judge(judgement *self);

/* Reads one file. `scope` closes afterwards, so that memory does not grow with their number. */
typedef ingot_status (*file_visitor)(void *argument, ingot_scope *scope, const char *file);
ingot_status judgement_visit_files(const judgement *self, file_visitor visit, void *argument);

/* Whether a file ends as .GZ does, which an engine may not know to unpack. */
bool judgement_has_odd_packing(const judgement *self);

static inline void judgement_put_flag(const judgement *self, ingot_value *entry, const char *key,
                                      bool flag)
{
    ingot_put(self->scope, entry, key, ingot_new_boolean(self->scope, flag));
}
