/* The header keys whose values add up across the layers of defaults, instead of replacing them. */
#pragma once

#include <ingot/toolkit.h>

/* Whether the key accumulates. `tags` is handled elsewhere, since it is joined whatever a header
 * says. */
bool accumulation_applies(const char *key);

/* Combines one key's values from all layers, lowest first. `highest` is the key's entry in the
 * highest layer that has it. */
ingot_value *accumulation_sum(ingot_scope *scope, const ingot_values *layers, ingot_value *highest);
