/* The project's SQL functions. */
#pragma once

#include "wire/session.h"

ingot_status postgres_define_function(ingot_connection *connection, const ingot_function *function);
