#include "sql/place.h"

#include "base/text.h"

ingot_place place_after(ingot_place place, const char *bytes, size_t length)
{
    place.length = 0;
    if (place.line == 0) {
        return place;
    }
    const char *end = bytes + length;
    for (const char *line_end = memchr(bytes, '\n', length); line_end != NULL;
         line_end = memchr(bytes, '\n', (size_t)(end - bytes))) {
        place.line++;
        place.column = 1;
        bytes = line_end + 1;
    }
    place.column += (int32_t)text_count_characters(bytes, (size_t)(end - bytes));
    return place;
}

ingot_place place_track(place_tracker *tracker, const char *at, size_t length)
{
    if (at > tracker->at) {
        tracker->place = place_after(tracker->place, tracker->at, (size_t)(at - tracker->at));
        tracker->at = at;
    }
    const char *line_end = memchr(at, '\n', length);
    ingot_place place = tracker->place;
    place.length =
        (int32_t)text_count_characters(at, line_end == NULL ? length : (size_t)(line_end - at));
    return place;
}

ingot_place place_inside(const ingot_value *scalar)
{
    return place_after(scalar->place, "\"", scalar->quoted ? 1 : 0);
}

const char *place_format(ingot_scope *scope, ingot_place place)
{
    const char *file = place.file == NULL ? "the project" : place.file;
    return place.line == 0 ? file : ingot_format(scope, "%s:%d:%d", file, place.line, place.column);
}
