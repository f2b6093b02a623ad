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

/* Adds the rows that `*state` does not know to the late ones, and makes it know them. With
 * `may_change`, a row that seems to have been updated is not new. */
ingot_status known_rows_take(reading *self, const subset *rows, bool may_change,
                             const ingot_value **state);
