/* The project's SQL functions. */
#ifndef POSTGRES_FUNCTIONS_H
#define POSTGRES_FUNCTIONS_H

#include "session.h"

ingot_status postgres_define_function(ingot_connection *connection, const ingot_function *function);

#endif
