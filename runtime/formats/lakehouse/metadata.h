/* Operational metadata: columns that lhp.yaml defines in PySpark, and that actions select. */
#pragma once

#include "formats/lakehouse/action.h"

/* Adds the columns that `selector` selects to the query of `subject`, except those that it already
 * gets from its inputs. Call it for the inputs first. `manifest` is lhp.yaml. */
ingot_status metadata_add(translation *self, const ingot_value *manifest, const action *selector,
                          action *subject);
