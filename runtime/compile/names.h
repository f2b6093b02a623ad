/* Looks up what a reference names, and says why when it names nothing. */
#pragma once

#include "compile/compiled.h"

#define KIND(kind) (1U << (kind))
#define ANY_RELATION (KIND(NODE_MODEL) | KIND(NODE_SEED) | KIND(NODE_SOURCE))

typedef struct name_finder {
    ingot_scope *scope;
    const compiled_project *compiled;
    int suggestions; /* made so far */
} name_finder;

/* Finds a node of one of `kinds`. It fails without an error if the name may be in a file that could
 * not be read, since that has been reported. */
ingot_status names_find(name_finder *self, const char *name, unsigned kinds, ingot_place place,
                        const node **found);

/* The nearest spelling among the nodes of `kinds`, or NULL. */
const char *names_nearest(name_finder *self, const char *name, unsigned kinds);
