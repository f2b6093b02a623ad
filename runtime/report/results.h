/* A run as the document of --json and target/run_results.json. */
#pragma once

#include "run/run.h"

#define RESULTS_FILE "target/run_results.json"

ingot_value *results_document(ingot_scope *scope, const run_result *result);
/* The document of a command that could not run: `status` is "failed", with `errors`. */
ingot_value *results_of_errors(ingot_scope *scope, const error_list *errors);

/* The document that a build left in `file` under `root`; NULL if there is none, or nothing ran. */
ingot_status results_read(ingot_scope *scope, const char *root, const char *file,
                          ingot_value **document);
