/* The SQL builder behind ingot_sql, whose comment lists the directives. */
#pragma once

#include <ingot/toolkit.h>

void builder_append(ingot_buffer *buffer, const char *text, va_list arguments);
