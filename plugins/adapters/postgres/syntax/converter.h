/*
 * From libpg_query's tree to that of ingot/syntax.h.
 *
 * A node of libpg_query's is a mapping with one entry, whose key is its kind and whose value is its
 * body: {"ColumnRef": {...}}.
 */
#pragma once

#include <ingot/relation.h>
#include <ingot/syntax.h>

typedef struct postgres_converter {
    ingot_scope *scope;
    const char *query;
    const char *shadows;  /* the built-in names that users' objects have too, between spaces */
    ingot_values windows; /* that the present SELECT defines */
} postgres_converter;

/* Takes the body of a SelectStmt. */
ingot_value *postgres_convert_query(const postgres_converter *self, const ingot_value *select);
