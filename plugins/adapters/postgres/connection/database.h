/* A named connection: the parameters that each of its sessions connects with. */
#pragma once

#include "wire/session.h"

ingot_status postgres_open(ingot_scope *scope, const ingot_settings *settings,
                           const ingot_value *options, void **database);
void postgres_close(void *database);
