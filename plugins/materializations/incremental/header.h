/* The header of an incremental model: its keys, and what they ask for. */
#pragma once

#include <ingot/plugin.h>

/* How much of the table a change to the model applies to. All zeros is new rows alone. */
typedef struct replay_extent {
    bool all;
    ingot_distance distance;
} replay_extent;

typedef struct header {
    const char *strategy_name;
    int32_t strategy;
    ingot_names excluded;       /* from a merge's update */
    const ingot_cursor *cursor; /* NULL if it has none */
    bool microbatch;
    ingot_columns columns; /* of the query, once a rebuild has checked the header against them */
    replay_extent on_query_change;
    bool checks_changes; /* and goes on as `forward` only if they leave stored values alone */
    replay_extent on_add_column;
    replay_extent on_type_change;
} header;

extern const ingot_option header_options[];

ingot_status header_read(ingot_scope *scope, const ingot_value *options, header *model);

/* Whether the model itself sets the key. A project's default is meant for the models that it suits,
 * so it is no fault in the others. */
bool header_sets(const ingot_value *options, const char *key);

#define refuse_key(scope, options, key, ...)                                                       \
    ingot_fail_at(scope, ingot_place_of(options, key), "invalid_option", __VA_ARGS__)
