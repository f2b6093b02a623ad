/* The ledger: what a job knows that must commit or roll back with its transaction. See job.h. */
#pragma once

#include "execute/job.h"

/* Starts a level, as a copy of the one around it. The first level stands for no transaction. */
void ledger_open(job *self);
/* Each ends the innermost level. Keeping it gives its entries to the level around it. */
void ledger_keep_level(job *self);
void ledger_drop_level(job *self);
/* Ends the first level, and moves what was committed to the outcome. */
void ledger_close(job *self);

/* Hashes a destination's record, ignoring the order of fields and the commit token. */
uint64_t ledger_digest(ingot_scope *scope, const ingot_value *record);

/* Each changes the list of working relations, which the next commit records. */
void ledger_add_working(job *self, const ingot_relation *relation, const char *keep);
void ledger_remove_working(job *self, const ingot_relation *relation);
