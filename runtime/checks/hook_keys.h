/* Hooks that add keys and indexes. A rebuild keeps those, so a hook must not add them again. */
#pragma once

#include <ingot/adapter.h>

/* Sets `*rest` to the statement without the keys and indexes of which its table already has an
 * equivalent. `*rest` is NULL if nothing is left to do. */
ingot_status hook_keys_omit_present(ingot_connection *connection, const char *sql,
                                    const char **rest);
