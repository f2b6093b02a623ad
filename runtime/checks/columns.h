/* Lists of columns: choosing from them, and writing them as SQL. */
#pragma once

#include <ingot/relation.h>

/* The named ones of `columns`. `role` says in an error what they were named for. */
ingot_status columns_pick(ingot_scope *scope, const ingot_columns *columns,
                          const ingot_names *names, const char *role, ingot_columns *picked);
/* Finds the one of `columns` that matches `column`, which is one of `siblings`. A name that differs
 * in case matches only if it does not match a sibling better. */
const ingot_column *columns_counterpart(const ingot_columns *columns, const ingot_column *column,
                                        const ingot_columns *siblings);
ingot_columns columns_except(ingot_scope *scope, const ingot_columns *columns,
                             const ingot_names *names);
ingot_columns columns_join(ingot_scope *scope, const ingot_columns *first,
                           const ingot_columns *second);
/* Returns `value` in a type that the column's equality operator accepts. A domain over an enum
 * needs this, because it has no operators. */
const char *columns_without_domain(ingot_scope *scope, const ingot_column *column,
                                   const char *value);
/* `alias.a, alias.b` */
const char *columns_list(ingot_scope *scope, const ingot_columns *columns, const char *alias);

/* How many lists are around the column's innermost elements. */
size_t column_list_depth(ingot_scope *scope, const ingot_column *column);
/* Returns the type `scalar`, inside as many levels of list as the column's type has. */
const char *column_type_like(ingot_scope *scope, const char *scalar, const ingot_column *column);
