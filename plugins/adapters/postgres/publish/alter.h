/* Changes a table's columns in place, and keeps the views that read it. */
#pragma once

#include "catalog/attachments.h"

ingot_status postgres_alter(ingot_connection *connection, const ingot_alteration *alteration);

/* The same, for a table whose attachments have been read. If `replacing_rows`, its rows are deleted
 * first, so a column may take a type that they could not be converted to. */
ingot_status postgres_alter_with_attachments(ingot_connection *connection,
                                             const postgres_attachments *attached,
                                             const ingot_alteration *alteration,
                                             bool replacing_rows, ingot_names *warnings);

void postgres_log_warnings(ingot_connection *connection, const ingot_names *warnings);
