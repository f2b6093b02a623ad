/* --verify: a view's rows against its query's, both ways and counting duplicates. */
#pragma once

#include <ingot/materialization.h>

bool verify_is_asked(const ingot_ctx *ctx);

/* Fails if they differ. Call it in the snapshot that `stored` was brought up to date in. */
ingot_status verify_if_asked(ingot_ctx *ctx, const ingot_relation *stored);
