/* Locks a relation and its views against their readers. */
#pragma once

#include "catalog/attachments.h"

/* Queues an exclusive lock on a staged table. It ends in INGOT_RETRY if another session, such as
 * pg_dump, holds on to the table. */
void postgres_lock_staged(ingot_connection *connection, const ingot_relation *staged);

/* After a failed attempt, queues a wait that is long enough for an autovacuum of the table to give
 * way. Readers and writers do not queue behind it. */
void postgres_wait_for_vacuum(ingot_connection *connection, const ingot_relation *relation);

/* Queues exclusive locks on the views and then on the relation, and confirms that the attachments
 * have not changed. Without `all_views`, it skips a view that will not be redefined and cannot
 * cause a deadlock. */
void postgres_lock_with_views(ingot_connection *connection, const postgres_attachments *attached,
                              bool all_views);
