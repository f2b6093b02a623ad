/* The model's rows as the source of a write: staged, unless the query itself serves as well. */
#pragma once

#include <ingot/writes.h>

/* Behind ingot_source_to_append. */
ingot_status write_source_to_append(ingot_ctx *ctx, const char *sql, bool audit,
                                    const ingot_relation **source);

/* Gives a source that will be read several times. If its kind is INGOT_QUERY, each read may give
 * other rows. */
ingot_status write_source_to_compare(ingot_ctx *ctx, const ingot_relation **source);
