/* Wraps an adapter so that its operations ask the borrower's `guard` before they destroy a
 * relation. Plugins reach those operations through their connection, so this is where the host sees
 * every call. */
#pragma once

#include <ingot/adapter.h>

/* Returns a wrapped copy of the adapter, which connections use as their `engine`. */
const ingot_adapter *guarded_adapter(ingot_scope *scope, const ingot_adapter *adapter);
