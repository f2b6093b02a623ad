/* Declared columns: a map from name to options in a header, or a list with `name`s in YAML. */
#pragma once

#include "compile/compiler.h"

/* Fills the node's `columns`, and the draft's `column_audits`. */
void columns_read(const compiler *self, draft *made);

/* A type reaches SQL as it is written, so it may hold nothing that would end a CAST. */
ingot_status columns_check_type(ingot_scope *scope, const ingot_value *type);

/* The `columns` of all layers as one list, in which those of the same name are merged by key.
 * `highest` is the entry of the highest layer that has any. */
ingot_value *columns_merge(ingot_scope *scope, const ingot_values *layers, ingot_value *highest);
