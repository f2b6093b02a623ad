/* The rows that an incremental_append has not written yet. */
#pragma once

#include "watermark.h"

/* Stages them, with the flags of ingot_stage_as, and moves `mark` past them. If some staged rows
 * were written before, `*rows` is an INGOT_QUERY of the others. */
ingot_status new_rows_stage(ingot_ctx *ctx, watermark *mark, uint32_t flags,
                            const ingot_relation **rows);
