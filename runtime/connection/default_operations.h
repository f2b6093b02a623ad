/* Gives an adapter a default for each optional operation that has an obvious one, so that callers
 * need not ask whether it is there. */
#pragma once

#include <ingot/adapter.h>

void default_operations_install(ingot_adapter *engine);
