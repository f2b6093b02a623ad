/* A result set as a table for people, or as CSV or JSON for programs. Secrets are masked. */
#pragma once

#include <ingot/connection.h>

#include "report/terminal.h"

/* A cell wider than `cell_limit` is cut; SIZE_MAX keeps all whole. */
void rows_append_table(const terminal *stream, ingot_buffer *output, const ingot_rows *rows,
                       size_t indent, size_t cell_limit);

void rows_append_csv_header(ingot_buffer *output, const ingot_rows *rows);
/* NULL is an empty field, and the empty text a quoted one, which is how a seed reads them. */
void rows_append_csv(ingot_buffer *output, const ingot_rows *rows, size_t row);

/* A mapping from each column's name to its value: numbers, booleans and JSON keep their types. */
ingot_value *rows_to_mapping(ingot_scope *scope, const ingot_rows *rows, size_t row);
