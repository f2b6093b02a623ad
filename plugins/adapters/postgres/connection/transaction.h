/* Begins and commits the outermost transaction. The rollback is in wire/pipeline.h. */
#pragma once

#include "wire/session.h"

ingot_status postgres_begin(ingot_connection *connection, uint32_t flags);
ingot_status postgres_commit(ingot_connection *connection);
