/* Runs SQL that belongs to no model, with references resolved as a model's would be. */
#pragma once

#include "compile/compiled.h"

/* `*sent` tells a failure of the SQL from one to reach the engine. */
ingot_status run_statement(ingot_scope *scope, const compiled_project *compiled,
                           const ingot_value *arguments, const sql_template *sql, bool *sent,
                           const ingot_rows **rows);
