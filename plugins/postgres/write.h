/* DML: one statement for each of the host's writes. */
#ifndef POSTGRES_WRITE_H
#define POSTGRES_WRITE_H

#include "session.h"

ingot_status postgres_write(ingot_connection *connection, const ingot_dml *dml,
                            const ingot_rows **result);

#endif
