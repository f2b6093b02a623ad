/* How a table follows the columns of the rows that are written to it. */
#pragma once

#include <ingot/writes.h>

/* Behind ingot_plan_alteration. */
ingot_status evolution_plan(ingot_ctx *ctx, const ingot_relation *table,
                            const ingot_columns *incoming, uint32_t policy,
                            ingot_alteration *alteration);
/* Sends nothing if it changes nothing. */
ingot_status evolution_apply(ingot_ctx *ctx, const ingot_alteration *alteration);

/* The table's columns once it is altered. */
ingot_columns evolution_result(ingot_scope *scope, const ingot_alteration *alteration);
/* Those of a table's columns that `incoming` has a value for. */
ingot_columns evolution_shared(ingot_scope *scope, const ingot_columns *table,
                               const ingot_columns *incoming);

/* A query as the source of a write. */
ingot_relation *evolution_query(ingot_scope *scope, const char *query, int64_t rows);
/* The relation itself if it has its columns, and otherwise an inspection of it. */
ingot_status evolution_inspect(ingot_ctx *ctx, const ingot_relation *relation,
                               const ingot_relation **inspected);
