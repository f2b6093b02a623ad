/* Refreshing in full, and starting the capture that the next refresh will need. */
#pragma once

#include "refresh.h"

ingot_status full_refresh(ingot_ctx *ctx, refresh *self);

/* Whether a native view is recomputed where it is, instead of being replaced by a new one. */
ingot_status full_is_in_place(ingot_ctx *ctx, const refresh *self, bool *in_place);
