/* Finds the passwords in settings and conceals them, so that no error can quote one. */
#pragma once

#include <ingot/toolkit.h>

/* Conceals the value of each key such as `password`, even misspelt, at any depth. It also finds a
 * password inside a URL or a `key=value` connection string. Call it before substitution and again
 * after. */
void credentials_conceal(ingot_scope *scope, const ingot_value *value);

/* The same for the lines of a file that could not be parsed. */
void credentials_conceal_in_text(ingot_scope *scope, const char *text);
