/* Settles a file's delimiter, and where its header is, from its first rows. */
#pragma once

#include "seed/csv/rows.h"

/* Fills in what `settings` leaves open, or fails and names the setting that would settle it. */
ingot_status dialect_sniff(ingot_scope *scope, decoder *source, row_reader *rows,
                           csv_settings *settings);

/* Whether the field is a number or a date, and so hardly the name of a column. */
bool dialect_is_data(csv_field field);
