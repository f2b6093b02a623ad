/*
 * The transaction that the host opens for a plugin that changes its destination outside any.
 *
 * It begins with the first statement that may change the destination's rows or columns, whether it
 * names the destination or not. All that the plugin does from then on joins it, and it commits when
 * the plugin has returned and the gate has passed the result. The built-ins publish in transactions
 * of their own, so they get none: `implicit` is NULL in their jobs.
 */
#pragma once

#include "execute/gate/tracking.h"
#include "execute/job.h"

/* Before the materialization is called. `known` is the gate's, and must last as long. */
ingot_status implicit_prepare(job *self, tracking *known);
/* After it has returned without an error: commits, and runs what had to wait for that. */
ingot_status implicit_finish(job *self);

/* Whether the implicit transaction is open, with no transaction of the plugin's inside it. */
bool implicit_is_innermost(const job *self);
/* Whether the implicit transaction is open, and the plugin will change the destination no more
 * after it commits. */
bool implicit_is_final(const job *self);

/* Call this before queuing a statement. If it sets `*postponed`, do not queue the statement. */
ingot_status implicit_note_statement(job *self, const char *sql, bool *postponed);
/* Says that the destination has become a view, or has ceased to be one. */
void implicit_note_kind(job *self, bool is_view);
/* Call this after the outermost transaction has ended. */
void implicit_note_end(job *self, bool committed);

/* Call this before the outermost commit. If it returns true, do not commit: that transaction has
 * become the implicit one. */
bool implicit_take_over(job *self);

/* The services of ingot_change and ingot_run_sql. */
ingot_status implicit_change(ingot_ctx *ctx, const ingot_relation *relation, ingot_step step,
                             void *argument);
ingot_status implicit_run_sql(ingot_ctx *ctx, const char *sql, const ingot_names *parameters,
                              const ingot_rows **rows);
