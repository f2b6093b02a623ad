/* Runs SQL that belongs to no model, with references resolved as a model's would be. */
#pragma once

#include "compile/compiled.h"

/* `*sent` is false if the engine could not be reached, which tells that failure from one of the
 * SQL. */
ingot_status run_statement(ingot_scope *scope, const compiled_project *compiled,
                           const ingot_value *arguments, const sql_template *sql, bool *sent,
                           const ingot_rows **rows);
