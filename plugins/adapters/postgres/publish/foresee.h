/* What can be told, without a lock or a write, of whether a build will be refused. */
#pragma once

#include "wire/session.h"

ingot_status postgres_foresee(ingot_connection *connection, const ingot_forecast *forecast);
