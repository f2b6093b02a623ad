/* An adapter's operations, with the structs that go in and come out brought to full size. */
#pragma once

#include <ingot/adapter.h>

/* Replaces those in `engine`, which is a copy of a link's adapter. guarded.c does the same for
 * the operations that it replaces. */
void sized_operations_install(ingot_scope *scope, ingot_adapter *engine);
