/* Turns templates into SQL for one connection, as the database stands at run time. */
#pragma once

#include "execute/job.h"

typedef struct render_request {
    ingot_connection *connection;
    const endpoint *endpoint; /* that connection's */
    /* From a node's name to what is read in its stead: a name, or a query in brackets. */
    const ingot_map *stand_ins;
    /* Reads the run's selected nodes as the build would leave them, and copies no rows. */
    bool binding;
    const ingot_rendering *values; /* NULL leaves placeholders and cursor bounds open */
    const char *subject;           /* for an audit: its rows, and their columns */
    const ingot_columns *columns;
    bool stored; /* the SQL will define a view other than the job's own */
} render_request;

/* A request for the engine that runs the model's query. */
render_request render_for_query(const job *self);

ingot_status render_template(job *self, const sql_template *sql, const render_request *request,
                             const char **text);

/* What to write after FROM, before an alias, to read a node. */
ingot_status render_input(job *self, const node *input, const render_request *request,
                          const char **from);

ingot_status render_expectations(job *self, const node *model, const render_request *request,
                                 ingot_expectations *rules);
ingot_status render_function(job *self, const node *function, ingot_connection *connection,
                             ingot_function *rendered);

/* Sets the job's `trial_functions`: those that its node calls, at any depth. */
ingot_status render_trial_functions(job *self);

/* Sets the ctx's `sql`, `inputs` and `expectations`. */
ingot_status render_ctx(job *self);

/* The service of ingot_render. */
ingot_status render_service(ingot_ctx *ctx, const ingot_rendering *rendering, const char **sql);

/* Renders the model's query with defaults for its placeholders and cursor bounds. The result is for
 * describing, and is not run. */
ingot_status render_for_binding(job *self, const char *cursor_type, const char **sql);

/* A query in brackets that has these columns and no rows. Columns that were described by another
 * engine get the nearest standard type. */
const char *render_empty(ingot_scope *scope, const ingot_columns *columns, bool foreign);
