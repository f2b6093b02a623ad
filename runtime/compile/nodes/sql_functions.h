/* The project's SQL functions: `FUNCTION (arguments (a TYPE), returns TYPE);` and an expression. */
#pragma once

#include "compile/compiler.h"

void sql_functions_declare(compiler *self, draft *made);
/* Once every node is placed: expands the expression. */
void sql_functions_link(compiler *self, draft *made);
