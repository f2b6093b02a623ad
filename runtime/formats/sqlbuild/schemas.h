/* Where a SQLBuild project's targets put its models, as Ingot's `schema` and `model_schemas`. */
#pragma once

#include "formats/translation.h"

/* Changes the targets of both files. It reads `schema` from their connections too. */
void sqlbuild_adapt_schemas(translation *self);

/* A table as the two files give it together. */
const ingot_value *sqlbuild_merged(const translation *self, const char *table);
/* The connection that a merged target uses; NULL if it names none of several. */
const ingot_value *sqlbuild_connection(const translation *self, const ingot_value *target);
