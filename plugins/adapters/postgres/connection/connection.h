/* The life of a connection: its parameters, its sessions and their outermost transactions. */
#pragma once

#include "wire/session.h"

/* These make and release the parameters that each session of a named connection connects with. */
ingot_status postgres_open(ingot_scope *scope, const ingot_settings *settings,
                           const ingot_value *options, void **database);
void postgres_close(void *database);

ingot_status postgres_connect(ingot_connection *connection);
void postgres_disconnect(ingot_connection *connection);
void postgres_cancel(ingot_connection *connection);

/* The rollback is in wire/pipeline.h, since that layer needs it too. */
ingot_status postgres_begin(ingot_connection *connection, uint32_t flags);
ingot_status postgres_commit(ingot_connection *connection);
