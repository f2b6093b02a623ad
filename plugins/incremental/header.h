/* The header of an incremental model: its keys, and what they ask for. */
#pragma once

#include <ingot/plugin.h>

typedef struct header {
    const char *strategy_name;
    int32_t strategy;
    ingot_names excluded;       /* from a merge's update */
    const ingot_cursor *cursor; /* NULL if it has none */
    bool microbatch;
    bool replays_all;      /* when the query changed */
    ingot_distance replay; /* otherwise, how much */
} header;

extern const ingot_option header_options[];

ingot_status header_read(ingot_scope *scope, const ingot_value *options, header *model);
ingot_status header_validate(ingot_definition *definition);
