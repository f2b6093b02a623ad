/* Refuses combinations of keys that are each valid alone. */
#pragma once

#include <ingot/plugin.h>

ingot_status validate_incremental(ingot_definition *definition);
