/* A query's columns, with their types as the catalog spells them. */
#ifndef POSTGRES_DESCRIBE_H
#define POSTGRES_DESCRIBE_H

#include "session.h"

ingot_status postgres_describe(ingot_connection *connection, const char *query,
                               ingot_columns *columns);

#endif
