/* Reads sources that are files. A run analyses each source's files once, and again only if they
 * change. */
#pragma once

#include "execute/job.h"

/* Whether the source is made of files, on an engine that lets the host analyse them. */
bool file_sources_judges(const node *source, const ingot_connection *connection);

/* A query for the source's rows. It is `stored` if it may run later, as in a view. */
ingot_status file_sources_read(job *self, const node *source, ingot_connection *connection,
                               bool stored, const char **query);
