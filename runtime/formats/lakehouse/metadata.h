/* Operational metadata: columns that lhp.yaml defines in PySpark, and that actions select. */
#pragma once

#include "formats/lakehouse/action.h"

/* Adds the columns that `selector` selects to the query of `subject`, but for those that it has
 * from its inputs, whose own must have been added. `manifest` is lhp.yaml. */
ingot_status metadata_add(translation *self, const ingot_value *manifest, const action *selector,
                          action *subject);
