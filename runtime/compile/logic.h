/* Normalizes SQL for a model's version, by leaving out layout, schemas and secrets. */
#pragma once

#include "compile/compiled.h"

/* Hashes the node's own logic, without its key. That reads all of its SQL, so it is done only for
 * the nodes that a run needs. Any thread may call it. */
uint64_t logic_hash(ingot_scope *scope, const node *subject);

/* Appends one of the node's templates, and writes each reference as the node's bare name. */
void logic_add_sql(ingot_buffer *logic, const node *subject, const sql_template *sql);
/* Appends SQL that names no node. */
void logic_add_code(ingot_buffer *logic, const char *sql);

/* Removes the `hidden` secrets from the text. A short secret could be recovered from a stored hash
 * by trying every value. */
const char *logic_mask(ingot_scope *scope, const ingot_names *hidden, const char *text);
