/* What statements do, as far as their words tell. What a function or a trigger does is not seen. */
#pragma once

#include <ingot/toolkit.h>

/* Each is stronger than the one before. */
typedef enum effect {
    EFFECT_NONE,
    EFFECT_READS,
    EFFECT_MAY_CREATE, /* IF NOT EXISTS */
    EFFECT_MAY_CHANGE, /* it alters the relation, or has its name in the text of a block */
    EFFECT_CHANGES,    /* it writes or removes rows, or creates the relation */
    EFFECT_REPLACES,   /* it gives the name to another relation */
    EFFECT_DROPS,
} effect;

/* The strongest effect on the relation. `schema` may be NULL. A name without one counts too. */
effect effects_on(const char *sql, const char *schema, const char *name);

/* Those of the statements whose text the engine keeps for others to read, as it does a view's, a
 * function's and a comment's; NULL if there are none. */
const char *effects_stored_text(ingot_scope *scope, const char *sql);
