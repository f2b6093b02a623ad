/* Keeps the list of working relations in the "working" record, which records.h describes. */
#pragma once

#include <ingot/adapter.h>

/* These say why a working relation outlives its run. In both cases it stays until its model next
 * succeeds. */
#define KEEP_SHADOW "shadow"
#define KEEP_ASKED "asked"

/* A name for the `number`th working relation of a destination in this run. */
ingot_relation *working_name(ingot_connection *connection, const ingot_relation *destination,
                             int64_t number);
/* Whether it has such a name. */
bool working_is_named(const ingot_relation *relation);

/* `keep` may be NULL. */
ingot_value *working_entry(ingot_scope *scope, const ingot_relation *relation, const char *keep);
ingot_relation *working_relation(ingot_scope *scope, const ingot_value *entry);

/* The entries of a "working" record, as a sequence. */
ingot_status working_read(ingot_scope *scope, const ingot_records *records, ingot_value **entries);
/* Inside a transaction. Temporary relations are left out, since they end with their session. */
ingot_status working_write(ingot_connection *connection, const ingot_relation *destination,
                           const ingot_value *entries);

/* Whether it may be dropped now. One that may not stays recorded, for a later run. */
ingot_status working_may_drop(ingot_connection *connection, const ingot_relation *relation,
                              bool *allowed);

/* Drops the entries that are not to be kept, or all with `kept_too`, as far as they may be, and
 * records the rest, in a transaction of its own. The destination must be claimed. */
ingot_status working_clear(ingot_connection *connection, const ingot_relation *destination,
                           ingot_value *entries, bool kept_too);

/* Clears what dead runs left, for every destination that no live run has claimed. */
ingot_status working_sweep(ingot_connection *connection);
