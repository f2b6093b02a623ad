/*
 * Indexes, comments and grants (access.h): the difference between what a model declares and what
 * its relation has. The destination's record remembers what Ingot applied, so only that is ever
 * taken away.
 */
#pragma once

#include "compile/compiled.h"

/* Whether the model declares any attachments, or an earlier build applied any. */
bool attachments_matter(const node *model, const ingot_value *record);

/* Returns a node that holds the attachments to apply. Where several models share a table, it holds
 * those of them all, because each would otherwise remove the others'. `columns` are the table's. */
const node *attachments_declarer(ingot_scope *scope, const compiled_project *compiled,
                                 const node *model, const ingot_columns *columns);

/* Each adds its changes for an inspected relation to `changes`, and updates `record` to match. */
void attachments_diff_comments(ingot_scope *scope, const node *model,
                               const ingot_relation *relation, ingot_value *record,
                               ingot_fittings *changes);
/* `present` names the indexes that exist, and `columns` are those that new ones may use. */
ingot_status attachments_diff_indexes(ingot_scope *scope, const node *model,
                                      const ingot_names *present, const ingot_columns *columns,
                                      ingot_value *record, ingot_fittings *changes);

bool attachments_are_empty(const ingot_fittings *changes);
