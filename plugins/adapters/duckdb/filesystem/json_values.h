/* Values as JSON and back, with nothing lost on the way. */
#pragma once

#include <ingot/relation.h>

/* Each gives an SQL expression. */

/* The text of one object, with a key for each of the columns. */
const char *json_write_record(ingot_scope *scope, const ingot_columns *columns);

/* Whether DuckDB's own reader gives back every value of the type. */
bool json_reads_plainly(ingot_scope *scope, const char *type);

/* The JSON text `json`, in a form that may be taken apart without changing its numbers. */
const char *json_protect(ingot_scope *scope, const char *json);
/* These take what json_protect gives. */
const char *json_member(ingot_scope *scope, const char *object, const char *key);
const char *json_read_value(ingot_scope *scope, const char *protected, const char *type);
