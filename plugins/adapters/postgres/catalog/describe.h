/* A query's columns, with their types as the catalog spells them. */
#pragma once

#include "wire/session.h"

ingot_status postgres_describe(ingot_connection *connection, const char *query,
                               ingot_columns *columns);
