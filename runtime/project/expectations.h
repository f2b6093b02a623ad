/* Row rules, as a header or a file writes them. Their expressions are left as written. */
#pragma once

#include <ingot/materialization.h>

#include "base/error.h"

/* Adds the rules of a list, or of a map from rule to options, bare or under `expectations`. */
bool expectations_parse(ingot_scope *scope, const ingot_value *declared, ingot_expectations *rules,
                        diagnostics *found);
/* The same for the JSON or YAML file that the scalar `file` names, as a path from `root`. */
bool expectations_read(ingot_scope *scope, const char *root, const ingot_value *file,
                       ingot_expectations *rules, diagnostics *found);
/* Fails with "repeated_expectation" at the second rule of a name. */
ingot_status expectations_check_names(ingot_scope *scope, const ingot_expectations *rules);
