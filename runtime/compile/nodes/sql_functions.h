/* The project's SQL functions: `FUNCTION (arguments (a TYPE), returns TYPE);` and an expression. */
#pragma once

#include "compile/compiler.h"

void sql_functions_declare(compiler *self, draft *made);
/* Expands the function's expression. Every node's relation must be named by now. */
void sql_functions_link(compiler *self, draft *made);
