/*
 * data_quality actions. One that is fused gives its rules to the materialized view that reads it.
 * Any other filters by its drop rules, and its other rules audit the models that read it. In
 * quarantine mode every rule drops, and a model of its own holds the rows that they reject.
 */
#pragma once

#include "formats/lakehouse/name_space.h"

/* Before linking: names the table of each quarantine. */
void quality_declare_quarantines(name_space *names, const action_list *actions,
                                 piece_list *quarantines);
/* After linking: decides whether the action is fused, and notes that. */
void quality_choose_fusion(name_space *names, action *quality);
/* Turns the action's piece, which so far selects all of its source, into the rows that pass. */
ingot_status quality_filter(name_space *names, action *quality);
ingot_status quality_define_quarantine(name_space *names, const action_list *actions,
                                       const piece *quarantine);

/* Adds a generic audit of the bad rows that a linked piece selects to its action's `gates`. */
ingot_status quality_add_gate(name_space *names, const piece *query, const char *label,
                              bool blocks);
