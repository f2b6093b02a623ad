/* Starts and ends a COPY, in either direction. */
#pragma once

#include "wire/session.h"

enum { POSTGRES_COPY_MESSAGE_BYTES = 64 * 1024 };

ingot_status postgres_start_copy(ingot_connection *connection, const char *sql);

/* Sends data to a COPY FROM STDIN. */
ingot_status postgres_send_copy(ingot_connection *connection, const char *sql, const char *data,
                                size_t length);

/* Ends a COPY FROM STDIN, or calls it off and returns `status` if that is a failure. */
ingot_status postgres_end_copy(ingot_connection *connection, const char *sql, ingot_status status);

/* Reads whether the COPY succeeded, once its data has ended, and leaves the link idle. */
ingot_status postgres_finish_copy(ingot_connection *connection, const char *sql);

/* Leaves the link idle after a COPY whose result no longer matters. */
void postgres_discard_results(PGconn *link);
