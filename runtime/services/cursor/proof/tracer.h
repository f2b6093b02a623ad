/*
 * Finds the origin of each column of a parsed query (ingot/syntax.h).
 *
 * The engine has bound the query, so a name is not ambiguous, and an item of a grouping is the same
 * for all rows of a group. A name is resolved only where every engine would read it the same way.
 */
#pragma once

#include <ingot/syntax.h>

#include "services/cursor/proof/origin.h"

typedef struct traced_column {
    /* NULL if it is not known. Empty if it repeats an earlier one, so that an engine may have given
     * it a number. */
    const char *name;
    origin *origin; /* NULL if the entry stands for any number of columns */
} traced_column;

typedef INGOT_LIST(traced_column) traced_columns;

typedef struct traced_table {
    const char *name;
    traced_columns columns;
} traced_table;

/* What a FROM clause, or a part of one, lets a query name. */
typedef struct traced_from {
    traced_columns columns; /* as `*` gives them */
    INGOT_LIST(traced_table) tables;
} traced_from;

typedef struct common_table {
    const ingot_value *node;
    size_t reads;
    bool traced; /* or being traced */
    traced_columns columns;
} common_table;

/* What a table node stands for, if it is either. */
typedef struct table_meaning {
    const ingot_value *node;
    common_table *common;
    mention *mention;
} table_meaning;

typedef struct tracer {
    ingot_scope *scope;
    const ingot_value *root;
    bool ignores_case;
    const char *session_zone;
    INGOT_LIST(table_meaning) tables;
    const char *opaque_call; /* the name of one, from anywhere in the query */
} tracer;

static inline bool tracer_same_name(const tracer *self, const char *one, const char *other)
{
    return one != NULL && other != NULL &&
           (self->ignores_case ? strcasecmp(one, other) : strcmp(one, other)) == 0;
}

/* The obstacle that a node's `construct` is; NULL if it has none. */
static inline const char *tracer_construct(const tracer *self, const ingot_value *node)
{
    const char *construct = ingot_get_text(node, "construct", NULL);
    return construct == NULL ? NULL : ingot_format(self->scope, "it is read under %s", construct);
}

/* tables.c. Fills `tables` and `opaque_call`, and gives each mention the obstacle that it has
 * unless the cursor turns out to come from it. */
void trace_tables(tracer *self, proof *found);
#define NOT_THE_SOURCE "the cursor does not come from it"

/* queries.c */
traced_columns trace_query(tracer *self, const ingot_value *query);

/* expressions.c. A bare name stands for one of `aliases` in preference, unless that is NULL. */
origin *trace_expression(tracer *self, const traced_from *from, const traced_columns *aliases,
                         const ingot_value *expression);

/* columns.c */

traced_columns columns_unknown(tracer *self);
void columns_add(tracer *self, traced_columns *list, const traced_columns *more);
/* Puts an obstacle, unless it is NULL, before each. */
traced_columns columns_obstruct(tracer *self, const traced_columns *list, const char *obstacle);
/* As a query around them sees them, once the first are renamed to `names`. */
traced_columns columns_expose(tracer *self, const traced_columns *list, ingot_values names);
bool columns_are_named(const traced_columns *list);
/* The only one of that name, or NULL. */
traced_column *columns_find(const tracer *self, const traced_columns *list, const char *name);
/* The origin of the column at that position, from 0. */
origin *columns_at(tracer *self, const traced_columns *list, size_t position);
/* Those of the only table of that name, or NULL. */
const traced_columns *columns_of_table(const tracer *self, const traced_from *from,
                                       const char *name);
/* The origin of a name that is not resolved. */
origin *columns_unresolved(tracer *self, const char *name);
