/* Replacing and altering the destination, with the project's own views that must change with it. */
#pragma once

#include "execute/job.h"

/* The services of ingot_promote_as and ingot_alter. */
ingot_status promote_staged(ingot_ctx *ctx, const ingot_relation *staged, uint32_t flags);
ingot_status alter_table(ingot_ctx *ctx, const ingot_alteration *alteration);
