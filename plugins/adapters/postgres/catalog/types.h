/* How one type widens to another, and how values are converted and compared. */
#pragma once

#include "wire/session.h"

/* Whether the type is one of SQL's own, and so no domain that may hide a length. */
bool postgres_is_standard_type(ingot_scope *scope, const char *type);

/* Whether an explicit cast to the type would cut a longer value in silence. */
bool postgres_cast_cuts(ingot_scope *scope, const char *type);

/* `expression` converted for storing in a column of `type`. A cast would cut text to the type's
 * length, so this leaves the length to the assignment, which raises an error instead. */
const char *postgres_convert(ingot_scope *scope, const char *expression, const char *type);

/* Returns the operator that tests a column of the inspected table for equality. */
const char *postgres_equality_of(const ingot_relation *table, const char *column);

const char *postgres_widen(ingot_scope *scope, const ingot_column *present,
                           const ingot_column *incoming);
const char *postgres_match_nulls(ingot_scope *scope, const ingot_column *column, const char *left,
                                 const char *right);
ingot_names postgres_distinguish(ingot_scope *scope, const ingot_column *column, const char *value);
