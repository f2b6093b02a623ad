/* The way into this layer: does a run's task for one node. */
#pragma once

#include "execute/shared.h"

/* Whether a selected node has anything to do in this task. */
bool perform_is_needed(const node *candidate, task what);
bool perform_has_deferred_audits(const node *candidate);

/* Each fills `result`, whose `node` is set, from `results`. */
void perform_task(shared_run *run, connection_set *connections, ingot_scope *results,
                  outcome *result);
/* Runs the node's query as it is, and keeps its rows as the outcome's `answer`. */
void perform_statement(shared_run *run, connection_set *connections, ingot_scope *results,
                       outcome *result);
void perform_deferred_audits(shared_run *run, connection_set *connections, ingot_scope *results,
                             outcome *result);
