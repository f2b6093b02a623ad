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

void pairing_add_alike(pairing *self, const bool *ignored)
{
    ingot_scope *scope = ingot_open_scope(self->scope);
    const grouping groups = group_rows(scope, self, ignored);
    for (size_t row = 0; row < self->given->count; row++) {
        group *own = groups.given[row];
        if (own != NULL && own->pairs < own->known) {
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
    for (size_t row = 0; row < self->known->count; row++) {
        is_unique &= groups.known[row]->known == 1 && groups.known[row]->given <= 1;
    }
    ingot_close_scope(scope);
    return is_unique;
}

/* A query usually has its key on the left. So parts are taken from the left until they identify
 * each row. */
void pairing_add_updated(pairing *self, const bool *ignored)
{
    bool *left_out = ignore_all(self);
    for (size_t i = 0; i < self->known->parts.count; i++) {
        left_out[i] = ignored[i];
        if (!left_out[i] && is_key(self, left_out)) {
            break;
        }
    }
    pairing_add_alike(self, left_out);
}
