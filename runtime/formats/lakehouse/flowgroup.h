/* Finds the flowgroups under pipelines/, and expands each into its actions. */
#pragma once

#include "formats/lakehouse/action.h"

/* `manifest` is lhp.yaml. Every mistake is reported. */
action_list flowgroups_read(translation *self, const ingot_value *manifest);
