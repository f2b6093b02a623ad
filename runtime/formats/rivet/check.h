/* Rivet's quality checks, as audits. */
#pragma once

#include "formats/rivet/joint.h"

/* Adds the joint's checks to the header of its definition. A check that no built-in audit makes
 * gets a generic audit of its own. The joints' pieces must be linked. */
void rivet_checks_attach(translation *self, const joint_set *joints, const joint *subject,
                         ingot_value *header);
