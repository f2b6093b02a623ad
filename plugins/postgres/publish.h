/* Promotion: a staged relation, or a query as a view, takes its destination's place. */
#ifndef POSTGRES_PUBLISH_H
#define POSTGRES_PUBLISH_H

#include "session.h"

ingot_status postgres_prepare(ingot_connection *connection, ingot_publication *publication);
ingot_status postgres_publish(ingot_connection *connection, ingot_publication *publication);
ingot_status postgres_refresh_native_view(ingot_connection *connection, const ingot_relation *view);

#endif
