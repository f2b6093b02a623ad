/* Shows a run: a live status on a terminal, and one plain line a node anywhere. */
#pragma once

#include "report/console.h"
#include "run/run.h"

run_observer progress_observe(ingot_scope *scope, console *output, const task *work);
/* Clears the live status, and prints the closing summary. */
void progress_finish(const run_observer *observer, const run_result *result);
