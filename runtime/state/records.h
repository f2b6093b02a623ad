/*
 * What Ingot stores about a destination, as JSON records in the destination's own database.
 *
 * "destination": `project`, `target`, `target_schema` (as it was resolved), `model`,
 *     `materialization`, `fingerprint`, `sql`, `commit` (a token of the last commit), the `grants`,
 *     `indexes` and `comments` that Ingot applied, and under `state` the mapping that each
 *     materialization keeps. protection.c keeps these flags: `created` (Ingot made the relation),
 *     `remade` (someone made it again since), `foreign` (Ingot only adds to another's rows),
 *     `written_in_place` (its last run neither replaced nor refilled the table),
 *     `history`, `accumulated` and `never_rebuilt` (the model's traits when it last published).
 *     `awaits_hooks` and `withheld` are there while access waits for post-hooks: see access.h.
 *     execute/versions/lineage.h lists the fields that say what it was built from.
 * "function": those fields alone, for a SQL function.
 * "working": `relations`, each with `schema`, `name`, `kind` and, if it is to outlive its run,
 *     `keep`, `project` and `target`. Only the holder of the destination's claim has working
 *     relations, so whoever gets the claim knows that those recorded belong to a dead run.
 * "format": `version`, once for the whole store.
 */
#pragma once

#include <ingot/adapter.h>

#define RECORD_DESTINATION "destination"
#define RECORD_FUNCTION "function"
#define RECORD_WORKING "working"

/* Refuses a store in a newer format. Without `create` it changes nothing. */
ingot_status state_open(ingot_connection *connection, bool create);

/* The record of this kind as a mapping, which is empty if there is none. */
ingot_status state_parse(ingot_scope *scope, const ingot_records *records, const char *kind,
                         ingot_value **document);

/* Inside a transaction, with the destination claimed. A NULL document deletes the record. */
ingot_status state_write(ingot_connection *connection, const ingot_relation *destination,
                         const char *kind, const ingot_value *document);
/* Likewise, for a "destination" record that has a new `commit` and is otherwise as stored. */
ingot_status state_mark_commit(ingot_connection *connection, const ingot_relation *destination,
                               const ingot_value *document);

ingot_claim state_new_claim(ingot_scope *scope, const ingot_relation *named);
/* Claims the destination, waiting up to `lock_wait` for another run to let go of it. */
ingot_status state_claim(ingot_connection *connection, ingot_claim *claim);

/* Gives the claim up after work that ended in `status`, and returns the first failure. */
ingot_status state_release(ingot_connection *connection, ingot_status status);

/* The mapping that a materialization keeps in a "destination" record; NULL if it keeps none. */
const ingot_value *state_get_kept(const ingot_value *record, const char *materialization);
void state_set_kept(ingot_scope *scope, ingot_value *record, const char *materialization,
                    const ingot_value *kept);

/* Whether the inspected relation exists and, as far as the engine can tell, is the one that the
 * "destination" record among `records` was written for. */
bool state_describes(const ingot_records *records, const ingot_relation *relation);

/* Whether the record was written by the project and target that `settings` name. */
bool state_is_ours(const ingot_value *record, const ingot_settings *settings);
