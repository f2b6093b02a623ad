/*
 * Infers the type of one column of a seed. It first observes every value, then settles on a type
 * that loses none of them, and then writes each in the form that the engine reads. A declared type
 * is never changed. Its values are checked here if the engine would guess at them, or could not
 * report their line.
 */
#pragma once

#include <ingot/relation.h>

#include "base/error.h"
#include "seed/csv/rows.h"

typedef struct seed_column seed_column;

/* `declared` may lack a type. `settings` must outlive the column. */
seed_column *seed_column_new(ingot_scope *scope, const char *name, const ingot_column *declared,
                             const csv_settings *settings);

/* `field` is not NULL, and `place` is its line. */
ingot_status seed_column_observe(seed_column *self, csv_field field, ingot_place place);

/* Fails because the field is no value of the declared type. */
ingot_status seed_column_refuse(const seed_column *self, csv_field field, ingot_place place);

/* Evidence of the decimal mark that comes from the table's files, not from the column's own
 * values. */
typedef struct mark_evidence {
    bool between_commas; /* the delimiter of one of the files */
    bool between_semicolons;
    char proven; /* by another column, or 0 */
} mark_evidence;

/* Returns the decimal mark if only one of the two makes the values numbers, or else 0. */
char seed_column_proven_mark(const seed_column *self, mark_evidence evidence);
/* Whether the values so far have a guessed type other than text. */
bool seed_column_is_typed(const seed_column *self);

bool seed_column_is_declared(const seed_column *self);
bool seed_column_is_numeric(const seed_column *self);

ingot_status seed_column_settle(seed_column *self, mark_evidence evidence,
                                const ingot_column **settled);
/* Once settled: warns if it has become text, although it mostly holds numbers or dates. */
void seed_column_explain(const seed_column *self, diagnostics *found);

/* Once settled: whether its values were read as numbers, dates or booleans, and none left for the
 * engine to judge. */
bool seed_column_is_checked(const seed_column *self);
/* Once settled: whether every value is in the standard spelling already, or else is `""`. */
bool seed_column_is_standard(const seed_column *self);
/* Once settled: whether it holds a `""` that stands for NULL, since its type has no such value. */
bool seed_column_has_empty_nulls(const seed_column *self);

/* Once settled: whether it is text, and a value has spaces around it. */
bool seed_column_keeps_spaces(const seed_column *self);

/* Appends the standard spelling of the field, and returns false instead if it is NULL. */
bool seed_column_spell(seed_column *self, csv_field field, ingot_buffer *out);
