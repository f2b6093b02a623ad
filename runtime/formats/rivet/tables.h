/* The table or the files that a joint names in its catalog. */
#pragma once

#include "formats/rivet/joint.h"

/* Gives a `format` to each filesystem catalog that is written to and has none. */
void rivet_tables_choose_formats(translation *self, const rivet_profile *profile,
                                 const joint_set *joints);

/* Puts the name in the header of the joint's source or sink. */
ingot_status rivet_table_name(translation *self, const joint *subject, ingot_value *header);
