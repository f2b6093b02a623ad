/* Sources that are files. A run judges those of each once, and again only if they change. */
#pragma once

#include "execute/job.h"

/* Whether the source is one, on an engine that lets the host judge its files. */
bool file_sources_judges(const node *source, const ingot_connection *connection);

/* A query for the source's rows. It is `stored` if it may run later, as in a view. */
ingot_status file_sources_read(job *self, const node *source, ingot_connection *connection,
                               bool stored, const char **query);
