/* Turns positions in a text into places in the user's file. */
#pragma once

#include <ingot/toolkit.h>

/* The place just after `length` bytes that start at `place`. */
ingot_place place_after(ingot_place place, const char *bytes, size_t length);

/* Remembers the last position that it was asked for, so that reading forward stays linear. */
typedef struct place_tracker {
    const char *at;
    ingot_place place;
} place_tracker;

/* The place of `length` bytes at `at`, which may not lie before the last position asked for. */
ingot_place place_track(place_tracker *tracker, const char *at, size_t length);

/* Where the text of a scalar starts: inside its quotes, if it has any. */
ingot_place place_inside(const ingot_value *scalar);

static inline ingot_place place_of_file(const char *file)
{
    return (ingot_place){file, 1, 1, 0};
}

/* As "path:line:column", for a message that names a second place. */
const char *place_format(ingot_scope *scope, ingot_place place);
