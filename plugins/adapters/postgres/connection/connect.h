/* Opens, closes and cancels sessions, and finds out what kind of server each has reached. */
#pragma once

#include "wire/session.h"

ingot_status postgres_connect(ingot_connection *connection);
void postgres_disconnect(ingot_connection *connection);
void postgres_cancel(ingot_connection *connection);
