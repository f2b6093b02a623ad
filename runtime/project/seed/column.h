/*
 * One column of a seed. It observes every value, then settles on a type that loses none of them,
 * and then spells each for the engine. A declared type is never changed: its values are checked
 * where the engine would guess, or would not know their line.
 */
#pragma once

#include <ingot/relation.h>

#include "project/seed/rows.h"

typedef struct seed_column seed_column;

/* `declared` may be NULL. `settings` must outlive the column. */
seed_column *seed_column_new(ingot_scope *scope, const char *name, const ingot_column *declared,
                             const csv_settings *settings);

/* `field` is not NULL, and `place` is its line. */
ingot_status seed_column_observe(seed_column *self, csv_field field, ingot_place place);

/* Whether its values are numbers that can only be read with a decimal comma. */
bool seed_column_proves_comma(const seed_column *self);
/* Whether the values so far have a guessed type other than text. */
bool seed_column_is_typed(const seed_column *self);

ingot_status seed_column_settle(seed_column *self, bool file_has_decimal_commas,
                                const ingot_column **settled);

void seed_column_spell(seed_column *self, csv_field field, ingot_buffer *out);
