/* Why a model's stored rows may no longer be those that its logic gives. */
#pragma once

#include <ingot/changes.h>

#include "execute/job.h"

/* Behind ingot_find_changes. */
const ingot_changes *cause_find(ingot_ctx *ctx);

/* Whether all that may have changed is SQL, so that running the old SQL shows what the change did.
 */
bool cause_is_only_sql(const job *self);
