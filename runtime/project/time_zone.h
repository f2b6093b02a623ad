/* The project's time zone, under a name that every engine reads alike. */
#pragma once

#include <ingot/toolkit.h>

/* Turns an offset such as +02:00 or UTC+2 into the name of a zone, and fails if no zone has it.
 * Users mean east of Greenwich, but POSIX and PostgreSQL would read it as west. */
ingot_status time_zone_resolve(ingot_scope *scope, const char *written, ingot_place place,
                               const char **zone);
