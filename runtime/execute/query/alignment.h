/*
 * Reading a relation under a table's names and types, with NULL for a column that it lacks, so that
 * it compares with what will be stored. Only `on_schema_change ignore` lets a write lose anything.
 */
#pragma once

#include <ingot/materialization.h>

/* Aligns a table's own rows. They need no check, since a table's types only widen. */
const ingot_relation *alignment_of_table(ingot_scope *scope, const ingot_relation *table,
                                         const ingot_columns *columns);

/* Aligns rows that are to be written. Reading them fails on a value that its column would lose. */
ingot_status alignment_of_source(ingot_ctx *ctx, const ingot_relation *source,
                                 const ingot_columns *columns, const ingot_relation **aligned);

/* Fails if the source has a column that `columns`, which are those of `table`, have no room for. */
ingot_status alignment_require_room(ingot_ctx *ctx, const ingot_relation *source,
                                    const ingot_columns *columns, const ingot_relation *table);

/* For rows that the adapter will convert: fails now on a value that its column would lose. It scans
 * the source only if the types allow one. `declared` says that the caller asked for these types. */
ingot_status alignment_check(ingot_ctx *ctx, const ingot_relation *source,
                             const ingot_columns *columns, bool declared);
