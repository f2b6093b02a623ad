/* Tells the staged rows that were written before from new ones, by hashes in the state. */
#pragma once

#include "reading.h"

/* Sets `hashed` and `known_by`. */
ingot_status known_rows_choose_columns(reading *self, bool has_table);

/* Each makes the state for some rows: of the stage, and of the table. */
ingot_status known_rows_of_stage(const reading *self, const subset *rows,
                                 const ingot_value **state);
ingot_status known_rows_of_table(const reading *self, const char *condition,
                                 const ingot_value **state);

/* Adds the rows whose hashes `*state` lacks to `late`, and their hashes to `*state`. With
 * `may_change`, a row that seems to have been updated does not count as new. */
ingot_status known_rows_take(reading *self, const subset *rows, bool may_change,
                             const ingot_value **state);
