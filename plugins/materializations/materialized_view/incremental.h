/* Refreshing in place: the rows of the touched keys are deleted, and computed again. */
#pragma once

#include "refresh.h"

/* Succeeds having changed nothing when it finds that the refresh must be full: see `kind`. */
ingot_status incremental_refresh(ingot_ctx *ctx, refresh *self);
/* Only decides. */
ingot_status incremental_plan(ingot_ctx *ctx, refresh *self);
