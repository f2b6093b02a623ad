/* Finds a Rivet project's joints, in SQL, YAML and Python, and the checks that belong to each. */
#pragma once

#include "formats/fusion.h"
#include "formats/rivet/profile.h"

typedef struct joint {
    const char *name;
    ingot_value *fields; /* checked, in the shape of a YAML joint */
    ingot_values checks;
    const char *dialect; /* of its query and its checks */

    piece *piece;
    const ingot_value *catalog; /* NULL for a sql joint */
    const ingot_value *engine;
    const char *connection; /* where its rows are, once that is settled */
} joint;

typedef struct joint_set {
    INGOT_LIST(joint *) all;
    ingot_map *by_name; /* in lower case */
} joint_set;

static inline bool joint_is(const joint *self, const char *type)
{
    return ingot_is(self->fields, "type", type);
}

static inline bool joint_is_written(const joint *self)
{
    return joint_is(self, "sink") || joint_is(self, "checkpoint");
}

/* Fails at one of the joint's keys. `problem` follows its name in the message. */
ingot_status joint_fail(ingot_scope *scope, const joint *subject, const char *key,
                        const char *problem);

/* Whether reading them will start Python. */
bool joints_need_python(translation *self, const rivet_profile *profile);
joint_set joints_read(translation *self, const rivet_profile *profile);

/* Links SQL that is written in the joint's dialect, and will run near `connection`. */
ingot_status joint_link(translation *self, const joint *author, const char *connection,
                        piece *query, piece_resolver resolve, void *argument);

joint *joints_get(ingot_scope *scope, const joint_set *joints, const char *name);
ingot_status joints_find(ingot_scope *scope, const joint_set *joints, const char *name,
                         ingot_place place, joint **found);
