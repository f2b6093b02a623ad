/* Finds the format of dates that end in their year, where the values allow only one: 31/12/2024. */
#pragma once

#include "seed/csv/rows.h"

/* It starts as zero. */
typedef struct date_order {
    uint32_t ruled_out; /* a bit for each format */
} date_order;

/* Returns whether a format still reads every value. */
bool date_order_observe(date_order *self, csv_field field, ingot_buffer *scratch);
/* The strptime format that alone reads every value, or NULL. */
const char *date_order_format(const date_order *self);
