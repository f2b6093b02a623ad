/* The way into this layer: does a run's task for one node. */
#pragma once

#include "execute/shared.h"

bool perform_has_deferred_audits(const node *candidate);

/* Each fills in `result`, whose `node` must be set, and allocates in the scope `results`. */
void perform_task(shared_run *run, connection_set *connections, ingot_scope *results,
                  outcome *result);
void perform_deferred_audits(shared_run *run, connection_set *connections, ingot_scope *results,
                             outcome *result);
