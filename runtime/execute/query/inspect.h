/* Asks the engine about columns and relations, without reading rows. */
#pragma once

#include "execute/job.h"

/* The engine's description of a query, with an error placed in the user's file. */
ingot_status describe_query(job *self, ingot_connection *connection, const char *sql,
                            ingot_columns *columns);
/* The same for whatever may stand after FROM. */
ingot_status describe_relation(job *self, ingot_connection *connection, const char *from,
                               ingot_columns *columns);

/* Declared columns, with each type as the engine of `where` resolves it. */
ingot_status resolve_types(job *self, ingot_connection *connection, const endpoint *where,
                           const ingot_columns *declared, ingot_columns *resolved);

/* The service of ingot_inspect. */
ingot_status inspect_relation(ingot_ctx *ctx, const ingot_relation *named,
                              const ingot_relation **inspected);
