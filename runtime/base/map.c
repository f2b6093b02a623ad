#include "base/map.h"

#include "base/text.h"

typedef struct slot {
    const char *key; /* NULL while the slot is free */
    const void *value;
    uint64_t hash;
} slot;

/* Open addressing. `capacity` is a power of two, and at least twice `count`. */
struct ingot_map {
    ingot_scope *scope;
    slot *slots;
    size_t capacity;
    size_t count;
};

ingot_map *map_new(ingot_scope *scope)
{
    ingot_map *map = INGOT_NEW(scope, ingot_map);
    map->scope = scope;
    map->capacity = 8;
    map->slots = ingot_allocate(scope, map->capacity * sizeof(slot));
    return map;
}

static slot *find_slot(const ingot_map *map, const char *key, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        slot *candidate = &map->slots[i & (map->capacity - 1)];
        if (candidate->key == NULL ||
            (candidate->hash == hash && strcmp(candidate->key, key) == 0)) {
            return candidate;
        }
    }
}

void *map_get(const ingot_map *map, const char *key)
{
    return (void *)find_slot(map, key, text_hash(key, strlen(key)))->value;
}

static void grow(ingot_map *map)
{
    const ingot_map old = *map;
    map->capacity *= 2;
    map->slots = ingot_allocate(map->scope, map->capacity * sizeof(slot));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].key != NULL) {
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
        }
    }
}

void map_put(ingot_map *map, const char *key, const void *value)
{
    if (map->count * 2 >= map->capacity) {
        grow(map);
    }
    const uint64_t hash = text_hash(key, strlen(key));
    slot *found = find_slot(map, key, hash);
    map->count += found->key == NULL;
    *found = (slot){key, value, hash};
}
