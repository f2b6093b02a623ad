/* Asking the engine about columns and relations, without reading rows. */
#pragma once

#include "execute/job.h"

/* The engine's description of a query, with an error placed in the user's file. */
ingot_status describe_query(job *self, ingot_connection *connection, const char *sql,
                            ingot_columns *columns);
/* The same for whatever may stand after FROM. */
ingot_status describe_relation(job *self, ingot_connection *connection, const char *from,
                               ingot_columns *columns);

/* The same for the model's query, with defaults in its open spots. */
ingot_status describe_own_query(job *self, ingot_columns *columns);

/* Declared columns, with each type as the engine of `where` resolves it. */
ingot_status resolve_types(job *self, ingot_connection *connection, const endpoint *where,
                           const ingot_columns *declared, ingot_columns *resolved);

/* As contract_check_names, but a declared column may be one that the materialization adds. */
bool check_declared_names(job *self, const ingot_columns *actual, diagnostics *found);

/* Holds a query's columns against the contract, and gives them as they would be stored. Reports
 * every breach to `found`, and fails only if the engine does. */
ingot_status apply_contract(job *self, const ingot_columns *actual, bool as_view,
                            diagnostics *found, ingot_columns *stored);

/* Adds what the materialization's `shape` says that the destination has besides. */
ingot_status describe_shape(job *self, ingot_columns *columns);

/* The services of ingot_describe, ingot_compare and ingot_inspect. */
ingot_status describe_model(ingot_ctx *ctx, const char *sql, ingot_columns *columns);
ingot_status describe_findings(ingot_ctx *ctx, const ingot_relation *table,
                               ingot_findings *findings);
ingot_status inspect_relation(ingot_ctx *ctx, const ingot_relation *named,
                              const ingot_relation **inspected);
