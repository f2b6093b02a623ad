/* Units and intervals as SQL writes them. Only the spellings that all engines share are read. */
#pragma once

#include <ingot/cursors.h>

/* The grain that date_trunc takes the word for, or NONE. */
int32_t literal_grain(const char *word);

/* Reads text such as "1 day 6 hours". False if it is anything else. */
bool literal_interval(ingot_scope *scope, const char *text, ingot_duration *duration);
