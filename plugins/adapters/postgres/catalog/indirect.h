/* The ways in which a statement may change a table without naming it. */
#pragma once

#include <ingot/adapter.h>

ingot_status postgres_list_indirect_writers(ingot_connection *connection,
                                            const ingot_relation *table, ingot_names *functions,
                                            ingot_names *tables);
