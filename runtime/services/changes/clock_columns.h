/*
 * Columns that hold the time of a build, such as `current_date AS loaded_on`. Running a query twice
 * does not show those that change only by the day, nor those that a parent has stored.
 */
#pragma once

#include <ingot/materialization.h>

/* The dates and timestamps whose every `fresh` value has moved on to or past the last `stored` one,
 * if the model or anything above it reads the clock. */
ingot_status clock_columns_find(ingot_ctx *ctx, const ingot_columns *columns,
                                const ingot_relation *stored, const ingot_relation *fresh,
                                ingot_names *found);
