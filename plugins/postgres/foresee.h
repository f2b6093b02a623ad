/* What can be told, without a lock or a write, of whether a build will be refused. */
#ifndef POSTGRES_FORESEE_H
#define POSTGRES_FORESEE_H

#include "session.h"

ingot_status postgres_foresee(ingot_connection *connection, const ingot_forecast *forecast);

#endif
