/* A sink's `write_strategy`: its mode, and that mode's options. */
#pragma once

#include <ingot/plugin.h>

typedef enum write_mode {
    MODE_APPEND,
    MODE_REPLACE,
    MODE_TRUNCATE_INSERT,
    MODE_MERGE,
    MODE_DELETE_INSERT,
    MODE_INCREMENTAL_APPEND,
    MODE_SCD2,
} write_mode;

typedef struct strategy {
    write_mode mode;
    const char *name;
    uint64_t needs;
    uint32_t traits;
    const ingot_value *options; /* as written; may be NULL */
    const char *columns_key;    /* the option that the mode requires; NULL if none */
    ingot_names columns;        /* that it names */
} strategy;

ingot_status strategy_read(ingot_scope *scope, const ingot_value *header, strategy *chosen);
/* The write for scd2, for the caller to give a source and a target. */
ingot_history strategy_history(const strategy *chosen);
