/* Promotion: a staged relation, or a query as a view, takes its destination's place. */
#pragma once

#include "wire/session.h"

ingot_status postgres_prepare(ingot_connection *connection, ingot_publication *publication);
ingot_status postgres_publish(ingot_connection *connection, ingot_publication *publication);

/* Fails if a build is sure to be refused. It takes no lock and writes nothing: see foresee.c. */
ingot_status postgres_foresee(ingot_connection *connection, const ingot_forecast *forecast);
