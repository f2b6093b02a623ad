/* Who may use a relation: granting, revoking, and the privileges that a new one has by default. */
#pragma once

#include "wire/session.h"

/* Queues a query that has a row if the role has default privileges for tables anywhere. */
const ingot_rows *postgres_queue_default_privileges(ingot_connection *connection);

/* Queues statements that revoke what default privileges gave to a relation that was just
 * created. */
void postgres_revoke_defaults(ingot_connection *connection, const ingot_relation *relation);

/* Queues statements that grant what the relation would have been given, had it been created now. */
void postgres_grant_defaults(ingot_connection *connection, const ingot_relation *relation);

/* Queues statements that give a relation to our role, and leave it only the default privileges. */
void postgres_reset_privileges(ingot_connection *connection, const ingot_relation *relation);

/* Queues a comment that marks a schema as made by Ingot. Ingot grants USAGE only on such
 * schemas. */
void postgres_mark_schema(ingot_connection *connection, const char *schema);

/* Queues the grants and revocations of `fittings`. */
ingot_status postgres_fit_grants(ingot_connection *connection, const ingot_relation *relation,
                                 const ingot_fittings *fittings);

ingot_status postgres_foresee_usage(ingot_connection *connection, const char *schema,
                                    const char *role, bool *granted);
