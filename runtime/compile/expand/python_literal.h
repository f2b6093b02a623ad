/* Python's strings, numbers and constants, read without starting Python. */
#pragma once

#include <ingot/toolkit.h>

/* The literal at `*at`, which then moves past it; NULL if there is none. */
ingot_value *python_literal_read(ingot_scope *scope, const char **at);
