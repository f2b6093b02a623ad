/*
 * The watch over DDL that hooks and plugins write themselves, while the database has a publication.
 *
 * Before a transaction's first statement that may make a table or a column, the published tables
 * are noted. Before it commits, those that it has locked are compared with the notes, and it is
 * refused like any other change that would halt a subscriber. A staged table that it has renamed
 * to keep becomes logged, and the rows of a table that took another's name are sent again.
 */
#pragma once

#include "wire/session.h"

/* The adapter's `execute`. A statement that needs watching gets a transaction if it has none. */
ingot_status postgres_execute_watched(ingot_connection *connection,
                                      const ingot_statements *statements);

/* The adapter's `rename` and `drop`, for relations that a plugin or `prune` names. */
ingot_status postgres_rename_watched(ingot_connection *connection, const ingot_relation *relation,
                                     const ingot_relation *to);
ingot_status postgres_drop_watched(ingot_connection *connection, const ingot_relation *relation);
