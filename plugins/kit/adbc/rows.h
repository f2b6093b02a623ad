/* A result's Arrow batches, as the rows of text that the host reads. */
#pragma once

#include "adbc/client.h"
#include "arrow/field.h"

ingot_status adbc_read_fields(ingot_scope *scope, adbc_result *result, arrow_fields *fields);

/* Reads to the end, which is what makes a query run. With NULL `rows` nothing is kept; otherwise
 * no field may be of INGOT_FAMILY_OTHER. */
ingot_status adbc_read_rows(ingot_scope *scope, adbc_result *result, const arrow_fields *fields,
                            ingot_rows *rows);
