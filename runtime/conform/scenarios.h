/* The situations that every materialization meets sooner or later. The kit cannot know which rows a
 * plugin should write, so it checks only what must hold for all of them. */
#pragma once

#include "conform/harness.h"

typedef struct scenario {
    const char *name;
    /* Starts from a harness that was just reset. */
    ingot_status (*run)(harness *self);
} scenario;

/* Ends with an entry that has no name. */
extern const scenario scenarios[];
