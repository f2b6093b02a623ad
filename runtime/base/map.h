/* Hash maps from text to pointers, behind the toolkit's wrappers. */
#pragma once

#include <ingot/toolkit.h>

ingot_map *map_new(ingot_scope *scope);
void *map_get(const ingot_map *map, const char *key);
void map_put(ingot_map *map, const char *key, const void *value);
