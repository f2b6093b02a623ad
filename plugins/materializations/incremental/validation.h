/* Keys that are each valid, and wrong together. */
#pragma once

#include <ingot/plugin.h>

ingot_status validate_incremental(ingot_definition *definition);
