/* Claims: the right to build one destination, held by one session at a time. */
#ifndef POSTGRES_CLAIM_H
#define POSTGRES_CLAIM_H

#include "session.h"

ingot_status postgres_claim(ingot_connection *connection, ingot_claim *claim);
ingot_status postgres_release(ingot_connection *connection);

#endif
