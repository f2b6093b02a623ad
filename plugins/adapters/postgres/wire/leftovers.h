/*
 * What a user's script leaves on its backend, besides settings: temporary objects, prepared
 * statements, held cursors, LISTEN and advisory locks.
 *
 * Behind a pooler none of it can follow the model to its next transaction, and all of it would
 * burden the backend's next client. So it is taken off the backend, and the script fails.
 */
#pragma once

#include "wire/session.h"

/* Refuses, before it runs, a script whose effect on the backend no rollback would undo. */
ingot_status postgres_check_poolable(ingot_connection *connection, const char *script);

/* Adds a statement that notes what other clients have left on the backend. It must be cleaned up
 * after, like a lasting setting. */
void postgres_add_leftover_baseline(ingot_scope *scope, ingot_statements *statements);

/* Adds statements that remove what has appeared since the baseline, except temporary objects. They
 * must run in a transaction that is chained to the script's. Pass the rows to
 * postgres_refuse_leftovers. */
const ingot_rows *postgres_add_leftover_sweep(ingot_scope *scope, ingot_statements *statements);
ingot_status postgres_refuse_leftovers(ingot_scope *scope, const ingot_rows *swept);

/* Fails with the remedy for anything that a pooler cannot keep. */
ingot_status postgres_refuse_for_pooler(ingot_scope *scope, const char *what, const char *remedy);
