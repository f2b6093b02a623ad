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

/* Whether it is open, with no transaction of the plugin's inside it. */
bool implicit_is_innermost(const job *self);
/* Whether it is open, and its commit is the plugin's last word on the destination. */
bool implicit_is_final(const job *self);

/* Before a statement is queued. If `*postponed` is set, it must not be. */
ingot_status implicit_note_statement(job *self, const char *sql, bool *postponed);
/* Says that the destination has become a view, or has ceased to be one. */
void implicit_note_kind(job *self, bool is_view);
/* After the outermost transaction has ended. */
void implicit_note_end(job *self, bool committed);

/* Before the outermost commit. True if that transaction has become the implicit one instead. */
bool implicit_take_over(job *self);

/* The services of ingot_change and ingot_run_sql. */
ingot_status implicit_change(ingot_ctx *ctx, const ingot_relation *relation, ingot_step step,
                             void *argument);
ingot_status implicit_run_sql(ingot_ctx *ctx, const char *sql, const ingot_names *parameters,
                              const ingot_rows **rows);
