/* The `-- rivet:key: value` lines that open a joint's file. */
#pragma once

#include <ingot/toolkit.h>

/*
 * Reads them into the mapping that a YAML joint would be. `assert` and `audit` lines become the
 * checks under `quality`, and the code that follows becomes `sql`. `comment` is "--" or "#".
 */
ingot_status annotations_parse(ingot_scope *scope, const char *text, const char *file,
                               const char *comment, ingot_value **joint);

/* Finds an annotation that stands in a joint's `sql`, where it is only a comment. */
bool annotations_find_stray(const ingot_value *sql, ingot_place *place);
