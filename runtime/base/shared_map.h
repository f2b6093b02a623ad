/* A map from text that several threads use. Entries are never changed or removed. */
#pragma once

#include <ingot/toolkit.h>

typedef struct shared_map shared_map;

/* Makes an entry in the map's own scope. It runs under the map's lock, so it must be quick. */
typedef void *(*entry_maker)(ingot_scope *scope, const void *argument);

/* It lasts until `scope` closes. */
shared_map *shared_map_new(ingot_scope *scope);
/* NULL if there is no entry. */
void *shared_map_find(shared_map *self, const char *key);
/* The entry, which is made first if there is none. */
void *shared_map_ensure(shared_map *self, const char *key, entry_maker make, const void *argument);
/* For a map that serves as a set. False if the key was there already. */
bool shared_map_add(shared_map *self, const char *key);
