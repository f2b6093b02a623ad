#include "pairing.h"

/* The unpaired rows that have one key. */
typedef struct group {
    size_t known;
    size_t given;
    size_t pairs;
} group;

/* The group of each row; NULL for one that is paired. */
typedef struct grouping {
    group **known;
    group **given;
} grouping;

pairing pairing_start(ingot_scope *scope, const hashed_rows *known, const hashed_rows *given)
{
    return (pairing){.scope = scope,
                     .known = known,
                     .given = given,
                     .known_paired = ingot_allocate(scope, known->count + 1),
                     .given_paired = ingot_allocate(scope, given->count + 1)};
}

static group **group_side(ingot_scope *scope, ingot_map *groups, const hashed_rows *rows,
                          const bool *paired, const bool *ignored)
{
    group **by_row = ingot_allocate(scope, (rows->count + 1) * sizeof(group *));
    for (size_t row = 0; row < rows->count; row++) {
        if (paired[row]) {
            continue;
        }
        char *key = ingot_allocate(scope, rows->parts.count * HASH_LENGTH + 1);
        for (size_t i = 0, length = 0; i < rows->parts.count; i++) {
            if (ignored == NULL || !ignored[i]) {
                memcpy(key + length, hash_at(&rows->parts.items[i], row), HASH_LENGTH);
                length += HASH_LENGTH;
            }
        }
        by_row[row] = ingot_map_get(scope, groups, key);
        if (by_row[row] == NULL) {
            by_row[row] = INGOT_NEW(scope, group);
            ingot_map_put(scope, groups, key, by_row[row]);
        }
    }
    return by_row;
}

static grouping group_rows(ingot_scope *scope, const pairing *self, const bool *ignored)
{
    ingot_map *groups = ingot_new_map(scope);
    const grouping found = {group_side(scope, groups, self->known, self->known_paired, ignored),
                            group_side(scope, groups, self->given, self->given_paired, ignored)};
    for (size_t row = 0; row < self->known->count; row++) {
        if (found.known[row] != NULL) {
            found.known[row]->known++;
        }
    }
    for (size_t row = 0; row < self->given->count; row++) {
        if (found.given[row] != NULL) {
            found.given[row]->given++;
        }
    }
    return found;
}

/* Unless the rows of a group are `alike`, it matters which of them are new. So a group that has
 * grown is then left unpaired. */
static void pair_groups(pairing *self, const bool *ignored, bool alike)
{
    ingot_scope *scope = ingot_open_scope(self->scope);
    const grouping groups = group_rows(scope, self, ignored);
    for (size_t row = 0; row < self->given->count; row++) {
        group *own = groups.given[row];
        if (own != NULL && own->pairs < own->known && (alike || own->given <= own->known)) {
            own->pairs++;
            self->given_paired[row] = true;
            self->pairs++;
        }
    }
    for (size_t row = 0; row < self->known->count; row++) {
        group *own = groups.known[row];
        if (own != NULL && own->pairs > 0) {
            own->pairs--;
            self->known_paired[row] = true;
        }
    }
    ingot_close_scope(scope);
}

void pairing_add_alike(pairing *self, const bool *ignored)
{
    pair_groups(self, ignored, true);
}

static bool *ignore_all(const pairing *self)
{
    const size_t count = self->known->parts.count;
    return memset(ingot_allocate(self->scope, count + 1), true, count);
}

size_t pairing_count_kept(const pairing *self, size_t part)
{
    pairing trial = pairing_start(self->scope, self->known, self->given);
    bool *ignored = ignore_all(self);
    ignored[part] = false;
    pairing_add_alike(&trial, ignored);
    return trial.pairs;
}

static bool is_key(const pairing *self, const bool *ignored)
{
    ingot_scope *scope = ingot_open_scope(self->scope);
    const pairing all = pairing_start(scope, self->known, self->given);
    const grouping groups = group_rows(scope, &all, ignored);
    bool is_unique = true;
    for (size_t row = 0; row < self->given->count; row++) {
        is_unique &= groups.given[row]->given == 1;
    }
    ingot_close_scope(scope);
    return is_unique;
}

/* A new row may happen to have the value that an updated one lost, so no more parts are taken than
 * make a key. Those come from the left, where a query usually has its key. */
void pairing_add_updated(pairing *self)
{
    bool *ignored = ignore_all(self);
    for (size_t i = 0; i < self->known->parts.count; i++) {
        ignored[i] = pairing_count_kept(self, i) < self->known->count;
        if (!ignored[i] && is_key(self, ignored)) {
            break;
        }
    }
    pair_groups(self, ignored, false);
}
