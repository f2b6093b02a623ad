/* The columns that a model has, under its contract and its materialization. */
#pragma once

#include "execute/query/inspect.h"

/* Describes the model's query, with defaults for its placeholders and cursor bounds. */
ingot_status describe_own_query(job *self, ingot_columns *columns);

/* As contract_check_names, but a declared column may be one that the materialization adds. */
bool check_declared_names(job *self, const ingot_columns *actual, diagnostics *found);

/* Holds a query's columns against the contract, and gives them as they would be stored. Reports
 * every breach to `found`, and fails only if the engine does. */
ingot_status apply_contract(job *self, const ingot_columns *actual, bool as_view,
                            diagnostics *found, ingot_columns *stored);

/* Appends the columns that the materialization's `shape` adds to the query's. */
ingot_status describe_shape(job *self, ingot_columns *columns);

/* The services of ingot_describe and ingot_compare. */
ingot_status describe_model(ingot_ctx *ctx, const char *sql, ingot_columns *columns);
ingot_status describe_findings(ingot_ctx *ctx, const ingot_relation *table,
                               ingot_findings *findings);
