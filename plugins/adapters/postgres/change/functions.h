/* The project's SQL functions. */
#pragma once

#include "wire/session.h"

/* It opens the comment that ends the body of each of the project's functions. */
#define POSTGRES_FUNCTION_MARK " /* made by Ingot: "

ingot_status postgres_define_function(ingot_connection *connection, const ingot_function *function);
