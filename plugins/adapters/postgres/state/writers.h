/* Other sessions' open transactions, which may yet commit rows behind a cursor. */
#pragma once

#include <ingot/adapter.h>

ingot_status postgres_list_transactions(ingot_connection *connection, ingot_value **open);
const char *postgres_written_since(ingot_scope *scope, const ingot_relation *table,
                                   const char *horizon);
