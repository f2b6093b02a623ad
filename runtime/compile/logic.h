/* SQL as it counts in a version: without layout, schemas and secrets. */
#pragma once

#include "compile/compiled.h"

/* A hash of the node's own logic, but for its key. It reads all of the SQL, so it is worked out
 * only for the nodes that a run needs. Any thread may ask. */
uint64_t logic_hash(ingot_scope *scope, const node *subject);

/* Appends one of the node's templates, with what it reads by name. */
void logic_add_sql(ingot_buffer *logic, const node *subject, const sql_template *sql);
/* Appends SQL that names no node. */
void logic_add_code(ingot_buffer *logic, const char *sql);

/* The text without the `hidden` secrets. A short one could be found from a hash of it, by trying.
 */
const char *logic_mask(ingot_scope *scope, const ingot_names *hidden, const char *text);
