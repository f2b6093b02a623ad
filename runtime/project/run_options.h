/* The flags that the host itself goes by. Plugins read all flags, by name, from the ctx. */
#pragma once

#include <ingot/toolkit.h>

typedef struct run_options {
    int64_t concurrency; /* 0 for the project's */
    bool adopt;
    bool allow_history_loss; /* --allow-snapshot-full-refresh */
    bool drop_dependents;
    bool fail_fast;
    bool full_refresh;
    bool keep_staging;
    bool no_audits;
    bool verbose;
} run_options;

run_options run_options_read(const ingot_value *arguments);
