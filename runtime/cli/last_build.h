/*
 * What a build leaves under target/ about itself.
 *
 * From a build's start, RESULTS_FILE says that it has failed, so that no refusal and no kill leaves
 * an earlier success there. The earlier results are set aside for --retry until a build has run.
 */
#pragma once

#include "base/error.h"

/* Only last_build_finish reports a folder that cannot be written. */
void last_build_begin(ingot_scope *scope, const char *root);
/* Says that models are about to run. Returns whether an earlier build was cut off. */
bool last_build_mark_running(ingot_scope *scope, const char *root);
void last_build_refuse(ingot_scope *scope, const char *root, const ingot_value *document);
ingot_status last_build_finish(ingot_scope *scope, const char *root, const ingot_value *document);

/* Undoes last_build_mark_running, for a build that ran nothing after all. */
void last_build_unmark(ingot_scope *scope, const char *root);

/* Reads the results of the last build that ran models, or NULL if none has. `*superseded` says that
 * a later build was refused. It fails if a later build was cut off. */
ingot_status last_build_read(ingot_scope *scope, const char *root, ingot_value **document,
                             bool *superseded);
