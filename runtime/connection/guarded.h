/* An adapter whose operations ask the borrower's `guard` before they destroy a relation. Plugins
 * reach those operations through their connection, so this is where the host sees every call. */
#pragma once

#include <ingot/adapter.h>

/* A copy of the adapter, to be the `engine` of links. */
const ingot_adapter *guarded_adapter(ingot_scope *scope, const ingot_adapter *adapter);
