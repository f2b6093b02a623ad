/* Pairs the rows that a query gives with those that were written before. Sends nothing. */
#pragma once

#include "hashes.h"

/* The two sides have the same parts. */
typedef struct pairing {
    ingot_scope *scope;
    const hashed_rows *known;
    const hashed_rows *given;
    bool *known_paired; /* by row */
    bool *given_paired;
    size_t pairs;
} pairing;

pairing pairing_start(ingot_scope *scope, const hashed_rows *known, const hashed_rows *given);

/* Pairs the rows that are alike in all parts but those `ignored`, which may be NULL. */
void pairing_add_alike(pairing *self, const bool *ignored);
/* Pairs the rows that seem to have been updated. The `ignored` parts tell nothing. */
void pairing_add_updated(pairing *self, const bool *ignored);

/* How many of the known rows' values of a part are still given, counting duplicates. */
size_t pairing_count_kept(const pairing *self, size_t part);
