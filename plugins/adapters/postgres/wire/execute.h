/* Runs the host's statements, and returns their values in the forms that the host expects. */
#pragma once

#include "wire/session.h"

ingot_status postgres_execute(ingot_connection *connection, const ingot_statements *statements);
