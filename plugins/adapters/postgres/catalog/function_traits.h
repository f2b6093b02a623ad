/* How immutable and how parallel safe a SQL function's body is. */
#pragma once

#include "wire/session.h"

typedef struct postgres_function_traits {
    bool is_volatile;
    const char *clauses; /* for CREATE FUNCTION */
    const char *callees; /* the bodies of the users' functions that it calls */
} postgres_function_traits;

/* `signature` runs from the bracket after a function's name to its language. A body that the server
 * cannot bind ahead of a call, as with a polymorphic argument, is taken to be volatile. */
ingot_status postgres_find_function_traits(ingot_connection *connection, const ingot_relation *name,
                                           const char *signature, const char *expression,
                                           postgres_function_traits *traits);
