/* Looks up a dialect's templates, with PostgreSQL's in place of those that it leaves out. */
#pragma once

#include <ingot/dialect.h>

/* The template in the field whose name is these `length` bytes; NULL if there is no such field. */
const char *dialect_template(const ingot_dialect *dialect, const char *name, size_t length);

/* The dialect's name for a type that is given by PostgreSQL's, in capitals. Any other stays. */
const char *dialect_type(const ingot_dialect *dialect, const char *type);
