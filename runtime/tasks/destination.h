/* What a build or a plan finds at a node's destination. */
#pragma once

#include "execute/job.h"

/* Tells the ctx what is known of the destination. Refuses one that this run may not replace. */
ingot_status destination_learn(job *self, const ingot_relation *inspected,
                               const ingot_records *records);
/* Tells the ctx that the destination does not exist, or no longer does. */
void destination_find_absent(job *self);
