/* The table of ingot/cursors.h. */
#pragma once

#include <ingot/cursors.h>

extern const ingot_cursor_services cursor_services;
