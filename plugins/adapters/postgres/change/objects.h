/* The small DDL operations: creating a schema, dropping and renaming a relation, and giving it
 * indexes, grants and comments. */
#pragma once

#include "wire/session.h"

ingot_status postgres_ensure_schema(ingot_connection *connection, const char *schema);
ingot_status postgres_drop(ingot_connection *connection, const ingot_relation *relation);
ingot_status postgres_rename(ingot_connection *connection, const ingot_relation *relation,
                             const ingot_relation *to);
ingot_status postgres_fit(ingot_connection *connection, const ingot_relation *relation,
                          const ingot_fittings *fittings);

/* The statement that creates a declared index on `relation`, under `name`. */
const char *postgres_index_statement(ingot_scope *scope, const ingot_relation *relation,
                                     const ingot_index *index, const char *name);

/* A table that is renamed by hand keeps its indexes, and so their names. This returns a statement
 * that renames such an index, to free a generated name. `occasion` must differ between two uses. */
const char *postgres_free_index_name(ingot_scope *scope, const char *schema, const char *name,
                                     const char *occasion);

/* Notes a new temporary delta, so that its drop can be put off until the commit. A commit waits for
 * the disk if its transaction has written anything, even that drop. By then it is known whether
 * anything else was written, and if not the wait is skipped. */
void postgres_note_delta(ingot_connection *connection, const ingot_relation *temporary);
