/* Promotion of a query as a view. */
#pragma once

#include "wire/session.h"

/* Whether the destination already is the view that the query would make now. It changes nothing,
 * and when in doubt says no. */
ingot_status postgres_view_is_current(ingot_connection *connection,
                                      const ingot_publication *publication, bool *current);

/* One attempt, inside the host's transaction. `is_new`: the name was free when it was claimed. */
ingot_status postgres_publish_view(ingot_connection *connection,
                                   const ingot_publication *publication, bool is_new,
                                   ingot_names *warnings);
