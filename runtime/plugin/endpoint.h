/* An endpoint: one of the project's named connections, bound to its adapter. */
#pragma once

#include <ingot/adapter.h>

typedef struct endpoint {
    size_t index; /* in the list of endpoints */
    const char *name;
    const ingot_adapter *adapter;
    const ingot_value *options; /* checked; NULL for the private server */
    ingot_place place;
} endpoint;

typedef INGOT_LIST(const endpoint *) endpoint_list;
