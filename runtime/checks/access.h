/*
 * Grants: the difference between what a model declares and what its relation has.
 *
 * A post-hook may be what hides some of a relation's rows. So until the post-hooks of a new one
 * have once succeeded, its record lists their models under `awaits_hooks`, and nobody has access.
 * What the engine granted by default is kept under `withheld` meanwhile.
 *
 * On a later build, nobody loses access, and only what nobody had before waits for the hooks.
 */
#pragma once

#include "compile/compiled.h"

/* Adds the changes for an inspected relation to `changes`, and updates `record` to match. Unless
 * `earlier` is NULL, it gives no access beyond that, and returns whether it left any out. */
bool access_diff(ingot_scope *scope, const node *model, const ingot_relation *relation,
                 const ingot_grants *earlier, ingot_value *record, ingot_fittings *changes);

/* Returns the grants that an existing relation may not exceed until its post-hooks have run, or
 * NULL if there is no limit. */
const ingot_grants *access_limit(ingot_scope *scope, const compiled_project *compiled,
                                 const node *model, const ingot_relation *existing);

/* Writes into the record of a relation that is being published the names of the models whose
 * post-hooks must succeed before anyone gets access. */
void access_note_hooks(ingot_scope *scope, const compiled_project *compiled, const node *model,
                       bool is_new, ingot_value *record);

bool access_waits_for(const node *model, const ingot_value *record);
void access_stop_waiting(ingot_scope *scope, const node *model, ingot_value *record);

/* Whether anyone is to be let in once the relation no longer waits. */
bool access_is_withheld(ingot_scope *scope, const compiled_project *compiled, const node *model,
                        const ingot_value *record);
