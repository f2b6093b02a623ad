/* DML: one statement for each of the host's writes. */
#pragma once

#include "wire/session.h"

ingot_status postgres_write(ingot_connection *connection, const ingot_dml *dml,
                            const ingot_rows **result);

/* A query that counts the rows which the statement would delete or update. */
const char *postgres_count_touched(ingot_scope *scope, const ingot_dml *dml);
