#include "project/run_options.h"

run_options run_options_read(const ingot_value *arguments)
{
    return (run_options){
        .concurrency = ingot_get_integer(arguments, "concurrency", 0),
        .adopt = ingot_get_boolean(arguments, "adopt", false),
        .allow_history_loss = ingot_get_boolean(arguments, "allow_snapshot_full_refresh", false),
        .drop_dependents = ingot_get_boolean(arguments, "drop_dependents", false),
        .fail_fast = ingot_get_boolean(arguments, "fail_fast", false),
        .full_refresh = ingot_get_boolean(arguments, "full_refresh", false),
        .keep_staging = ingot_get_boolean(arguments, "keep_staging", false),
        .no_audits = ingot_get_boolean(arguments, "no_audits", false),
        .verbose = ingot_get_boolean(arguments, "verbose", false),
    };
}
