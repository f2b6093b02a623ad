/* Checks the names in the SQL that Python code puts together. */
#pragma once

#include <ingot/plugin.h>

/* Rewrites those of a request's arguments that are SQL, so that the destination with a suffix names
 * a relation beside it. Fails where the engine would take a name for another. */
ingot_status names_check(const ingot_ctx *ctx, ingot_value *arguments);
