/* Claims: the right to build one destination, held by one session at a time. */
#pragma once

#include "wire/session.h"

ingot_status postgres_claim(ingot_connection *connection, ingot_claim *claim);
/* Queues a check that fails the open transaction if the claim has been lost. It is skipped if that
 * cannot have happened. */
void postgres_confirm_claim(ingot_connection *connection);
ingot_status postgres_release(ingot_connection *connection);
