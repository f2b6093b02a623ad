/*
 * What a relation was built from. A node's lineage is a mapping, whose entries are also fields of
 * its stored record:
 *
 *   version    a hash of `logic`, `unique_key`, `parents` and a seed's columns
 *   logic      the node's own, from compile/versions.h; `setup` is the part of it that is not SQL
 *   parents    the version of each node that it reads, as that was in the database at the time
 *   live       it is a view or a function, so it follows its parents without being built
 *   built      of an incremental model: a number that grows with each rebuild
 *   writes     of an incremental model: see services/changes/write_log.h
 *   open       above a model that gathers rows: see open_transactions.h
 *
 * These are kept only where an incremental model needs them:
 *
 *   upstream       for each incremental model that it reads, directly or through relations that
 *                  are made anew, the span of its `built` and of its writes that has come through
 *   follows_moves  an incremental model above it has moved rows: see services/changes/moves.h
 *   sql            its query, and a function's `signature`
 *   earlier        its last few versions, newest first, so that their logic can be run again
 */
#pragma once

#include "compile/compiled.h"

/* The numbers in an entry of `upstream`. Two paths may have come from different runs. */
enum { OLDEST_BUILD, NEWEST_BUILD, OLDEST_WRITE, NEWEST_WRITE, SPAN_LENGTH };

static inline int64_t lineage_span(const ingot_value *entry, size_t which)
{
    return entry != NULL && which < entry->items.count ? entry->items.items[which]->integer : 0;
}

/* The node's key in `parents`. Functions have names of their own. */
const char *lineage_name(ingot_scope *scope, const node *subject);
/* The reverse; NULL if the project has no such node any more. */
const node *lineage_node(ingot_scope *scope, const compiled_project *compiled, const char *name);

/* The lineage of the node as its file has it, without parents or a version. */
ingot_value *lineage_of_file(ingot_scope *scope, const node *subject);
/* Whether its rows may leave a value because they moved to another. `lineage` may be NULL. */
bool lineage_has_moves(const ingot_value *lineage);
/* Adds a parent, by its own lineage. */
void lineage_add_parent(ingot_scope *scope, ingot_value *lineage, const node *parent,
                        const ingot_value *parents_lineage);
/* Sets the version, once all parents are there. `columns` are a seed's, and otherwise NULL. */
void lineage_seal(ingot_scope *scope, ingot_value *lineage, const ingot_columns *columns);

/* Writes `lineage` into `record`. The lineage that it replaces is added to the record's `earlier`
 * versions. */
void lineage_record(ingot_scope *scope, ingot_value *record, const node *subject,
                    const ingot_value *lineage);
/* The part of a record that its readers need. */
ingot_value *lineage_of_record(ingot_scope *scope, const node *subject, const ingot_value *record);

/* The lineage as it was at `version`; NULL if that is no longer known. */
const ingot_value *lineage_at(const ingot_value *lineage, const char *version);
