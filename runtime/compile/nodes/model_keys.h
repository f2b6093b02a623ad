/* The header keys that a model takes, given its materialization and its destination's adapter. */
#pragma once

#include "compile/compiler.h"

struct model_keys {
    const ingot_materialization *materialization;
    const ingot_adapter *adapter;
    option_list all;
    option_list inherited; /* those that a default may supply */
    const char *owner;     /* for options_check */
};

/* `materialization` is NULL while it is unknown or not loaded. */
const model_keys *model_keys_for(compiler *self, const ingot_materialization *materialization,
                                 const ingot_adapter *adapter);

/* The keys of a materialization with INGOT_TAKES_EXPECTATIONS. */
extern const ingot_option expectation_options[];
