/* Refreshing in place: the rows of the touched keys are deleted, and computed again. */
#pragma once

#include "refresh.h"

/* If the refresh turns out to need to be full, this sets `kind`, changes nothing and succeeds. */
ingot_status incremental_refresh(ingot_ctx *ctx, refresh *self);
/* Sets `kind` in the same way, and writes nothing. */
ingot_status incremental_plan(ingot_ctx *ctx, refresh *self);
