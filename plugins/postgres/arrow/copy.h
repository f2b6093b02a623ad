/* The two ends of a COPY, in either direction. */
#ifndef POSTGRES_ARROW_COPY_H
#define POSTGRES_ARROW_COPY_H

#include "session.h"

ingot_status postgres_start_copy(ingot_connection *connection, const char *sql);

/* Takes the server's verdict once the data has ended, and leaves the link idle. */
ingot_status postgres_finish_copy(ingot_connection *connection, const char *sql);

/* Leaves the link idle after a COPY whose verdict no longer matters. */
void postgres_discard_results(PGconn *link);

#endif
