/* Views whose rows depend on who reads them. Stored rows cannot take the place of one. */
#pragma once

#include "catalog/attachments.h"

/* Sets the survey's `reader_check`, if it is of a view with grants. */
ingot_status postgres_find_reader_check(ingot_connection *connection,
                                        postgres_attachments *attached);
