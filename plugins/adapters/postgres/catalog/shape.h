/* How a staged relation's columns differ from its destination's. */
#pragma once

#include "wire/session.h"

typedef struct postgres_shape {
    ingot_names columns; /* the staged ones, in order */
    ingot_columns added; /* the `type` of these, and of the next, ends with any COLLATE */
    ingot_columns retyped;
    ingot_names removed;
    bool reordered;
    bool adds_inside;      /* an added column comes before an old one */
    int64_t last_position; /* in the destination, of the last column that stays */
} postgres_shape;

/* The first queues the comparison, and the second reads its rows after a flush. The destination may
 * be absent. */
const ingot_rows *postgres_queue_shape(ingot_connection *connection, const ingot_relation *staged,
                                       const ingot_relation *destination);
postgres_shape postgres_read_shape(ingot_scope *scope, const ingot_rows *rows);

/* Compares two lists of columns without asking the server, and so ignores collations. */
postgres_shape postgres_compare_columns(ingot_scope *scope, const ingot_columns *before,
                                        const ingot_columns *after);

/* The columns that are removed or retyped. */
ingot_names postgres_changed_columns(ingot_scope *scope, const ingot_names *removed,
                                     const ingot_columns *retyped);

/* The first of `names` that is also among `others`; NULL if none is. */
const char *postgres_first_shared(const ingot_names *names, const ingot_names *others);

ingot_names postgres_names_without(ingot_scope *scope, const ingot_names *names,
                                   const ingot_names *unwanted);

/* SQL for the type of the pg_attribute row `a`, with a collation that is not the type's own. */
#define POSTGRES_FULL_TYPE(a)                                                                      \
    "concat(format_type(" a ".atttypid, " a ".atttypmod),\n"                                       \
    "       (SELECT ' COLLATE ' || " a ".attcollation::regcollation FROM pg_type\n"                \
    "        WHERE oid = " a ".atttypid AND typcollation <> " a ".attcollation))"

/* Returns such a type without its collation, which CAST does not take and a subscriber does not
 * need. */
const char *postgres_without_collation(ingot_scope *scope, const char *type);
