/* Prints what happened to one node: its line, its log, its errors and its bad rows. */
#pragma once

#include "execute/outcome.h"
#include "execute/task.h"
#include "report/console.h"

typedef struct summary_printer {
    console *console;
    const task *task;
    size_t position; /* among the `total` nodes of the run, from 1 */
    size_t total;
    /* A node with deferred audits is printed twice. The second time this is its earlier outcome;
     * otherwise it is NULL. */
    const outcome *told;
    ingot_map *notices; /* those shown in this run; its keys must live in `run_scope` */
    ingot_scope *run_scope;
} summary_printer;

void summary_print(ingot_scope *scope, const summary_printer *self, const outcome *finished);

/* As "12 ms", "3.4 s" or "2 min 5 s". */
const char *summary_duration(ingot_scope *scope, int64_t microseconds);
bool summary_has_warnings(const outcome *finished);
