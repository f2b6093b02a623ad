/*
 * From the tree that json_serialize_sql gives to that of ingot/syntax.h.
 *
 * Its expressions have a `class`, and its queries and tables only a `type`. A name that is not
 * written is empty.
 */
#pragma once

#include <ingot/relation.h>
#include <ingot/syntax.h>

/* A function that is not built in. */
typedef struct duckdb_macro {
    bool opaque;
} duckdb_macro;

typedef struct duckdb_converter {
    ingot_scope *scope;
    ingot_map *macros; /* by folded name */
} duckdb_converter;

/* NULL if there is none of that name. */
duckdb_macro *duckdb_find_macro(const duckdb_converter *self, const char *name);

ingot_value *duckdb_convert_query(const duckdb_converter *self, const ingot_value *node);

/* NULL if it is missing or empty. */
static inline const char *duckdb_written(const ingot_value *node, const char *key)
{
    const char *name = ingot_get_text(node, key, "");
    return *name == '\0' ? NULL : name;
}
