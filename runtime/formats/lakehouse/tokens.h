/* The values behind ${token}, %{variable}, ${dotted.key} and ${secret:...}. */
#pragma once

#include "formats/translation.h"

typedef struct tokens {
    translation *translation;
    ingot_value *values; /* the environment's, over the global ones, and under --vars */
    const ingot_value *secrets;
    const ingot_value *variables;     /* the flowgroup's */
    const ingot_value *configuration; /* the pipeline's */
    bool variables_only;
} tokens;

/* Adds the chosen environment to the project's settings as a target, with its tokens as vars. */
void tokens_add_target(translation *self);
bool tokens_read(translation *self, tokens *read);

/* `text` starts at `place`. A secret stays a reference, in Ingot's spelling, for the compiler. */
ingot_status tokens_expand(const tokens *self, const char **text, ingot_place place);
/* Expands every scalar of a tree in place, and reports each failure. */
bool tokens_apply(const tokens *self, ingot_value *value);
