/* Whether a run rebuilds the table or writes to it, and how far back a change applies. */
#pragma once

#include "header.h"

typedef struct decision {
    ingot_plan plan; /* `replaces` means a rebuild */
    const ingot_changes *changes;
    ingot_distance replay;
    /* The cause of the rebuild or the replay is neither the model's own SQL nor the command line.
     * So no user has considered which rows it may delete. */
    bool unasked;
} decision;

ingot_status decide(ingot_ctx *ctx, const header *model, decision *next);
