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
effect effects_on(ingot_scope *scope, const char *sql, const char *schema, const char *name);

typedef struct effect_target {
    const char *schema; /* NULL if the statement gives none */
    const char *name;
    effect what;
    bool is_view; /* the statement says so */
} effect_target;

/* Names are unquoted, and in lower case if they had no quotes. Those of functions have no schema.
 */
typedef struct effects_summary {
    INGOT_LIST(effect_target) targets; /* the relations that may be changed */
    ingot_names calls;                 /* every name that a bracket follows */
    ingot_names outer_calls;           /* those of a SELECT that stand in no brackets themselves */
    ingot_names defined_functions;
    bool runs_code; /* a block, a procedure or a prepared statement */
} effects_summary;

effects_summary effects_summarize(ingot_scope *scope, const char *sql);

/* The text that the engine may keep in its catalog for others to read; NULL if there is none. That
 * is every definition and comment, but for a table's query and what is made to hold a credential.
 */
const char *effects_stored_text(ingot_scope *scope, const char *sql);

/* The query of each CREATE TABLE ... AS. */
ingot_names effects_table_queries(ingot_scope *scope, const char *sql);
