/*
 * Which node may start next: the ready one with the longest remaining path. It does no I/O and
 * takes no locks.
 *
 * Every node of the graph takes part, so that order and failure pass through those with no work.
 */
#pragma once

#include "execute/outcome.h"

typedef struct schedule schedule;

/* Called for each node with work that a failure keeps from running. */
typedef void (*skip_handler)(void *argument, const node *skipped, const node *cause);

/* `has_work` goes by node index, and `nodes` has parents before children. */
schedule *schedule_new(ingot_scope *scope, const node_list *nodes, const bool *has_work,
                       skip_handler on_skip, void *argument);

/* NULL if nothing is ready now. */
const node *schedule_take(schedule *self);
/* Skips every node that waits for one of this node's singular audits, if that audit failed or did
 * not run. Call it for a failed or skipped node, before schedule_finish or from the skip
 * handler. */
void schedule_hold_back(schedule *self, const outcome *ended, const node *cause);
/* Lets the node's children go ahead, or skips its descendants. */
void schedule_finish(schedule *self, const node *finished, bool passes);
/* Whether nothing is ready and nothing that was taken is unfinished. */
bool schedule_is_over(const schedule *self);
