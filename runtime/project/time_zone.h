/* The project's time zone, under a name that every engine reads alike. */
#pragma once

#include <ingot/toolkit.h>

/* An offset such as +02:00 or UTC+2 is east of Greenwich, though POSIX, and with it PostgreSQL, has
 * it west. It becomes the zone that has that offset, and is refused if there is none. */
ingot_status time_zone_resolve(ingot_scope *scope, const char *written, ingot_place place,
                               const char **zone);
