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

/* The text that the engine may keep in its catalog for others to read; NULL if there is none. That
 * is every definition and comment, but for a table's query and what is made to hold a credential.
 */
const char *effects_stored_text(ingot_scope *scope, const char *sql);

/* The query of each CREATE TABLE ... AS. */
ingot_names effects_table_queries(ingot_scope *scope, const char *sql);
