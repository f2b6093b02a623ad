/* Who may use a relation: granting, revoking, and the privileges that a new one has by default. */
#pragma once

#include "wire/session.h"

/* Queues a query that has a row if the role has default privileges for tables anywhere. */
const ingot_rows *postgres_queue_default_privileges(ingot_connection *connection);

/* Queues the revoking of what default privileges gave to a relation that was just created. */
void postgres_revoke_defaults(ingot_connection *connection, const ingot_relation *relation);

/* Queues the granting of what the relation would have been given, had it been created now. */
void postgres_grant_defaults(ingot_connection *connection, const ingot_relation *relation);

/* Queues what makes an old relation like a new one: our role's, with default privileges alone. */
void postgres_reset_privileges(ingot_connection *connection, const ingot_relation *relation);

/* Queues what marks a schema as made by Ingot, which may therefore let its grantees use it. */
void postgres_mark_schema(ingot_connection *connection, const char *schema);

/* Queues the part of the fittings that is about privileges. */
ingot_status postgres_fit_grants(ingot_connection *connection, const ingot_relation *relation,
                                 const ingot_fittings *fittings);

ingot_status postgres_foresee_usage(ingot_connection *connection, const char *schema,
                                    const char *role, bool *granted);
