/* The header keys whose values add up across the layers of defaults, instead of replacing them. */
#pragma once

#include <ingot/toolkit.h>

/* Whether the key is one of them. `tags` is not: it is joined whatever a header says. */
bool accumulation_applies(const char *key);

/* What the layers, lowest first, give together for the key of `highest`, which is the entry of the
 * highest layer that has one. */
ingot_value *accumulation_sum(ingot_scope *scope, const ingot_values *layers, ingot_value *highest);
