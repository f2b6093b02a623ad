#include "base/text.h"

#include <stdio.h>
#include <utf8proc.h>
#include <xxhash.h>

enum { LONGEST_SUGGESTION = 128 };

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static char lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static void reserve(ingot_buffer *buffer, size_t more)
{
    const size_t needed = buffer->length + more + 1;
    if (needed > buffer->capacity) {
        buffer->capacity = needed > buffer->capacity * 2 ? needed + 16 : buffer->capacity * 2;
        buffer->text =
            memcpy(ingot_allocate(buffer->scope, buffer->capacity), buffer->text, buffer->length);
    }
}

void text_append(ingot_buffer *buffer, const char *bytes, size_t length)
{
    reserve(buffer, length);
    if (length > 0) {
        memcpy(buffer->text + buffer->length, bytes, length);
    }
    buffer->length += length;
    buffer->text[buffer->length] = '\0';
}

void text_append_format(ingot_buffer *buffer, const char *format, va_list arguments)
{
    va_list measuring;
    va_copy(measuring, arguments);
    const int measured = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);

    const size_t length = measured > 0 ? (size_t)measured : 0;
    reserve(buffer, length);
    vsnprintf(buffer->text + buffer->length, length + 1, format, arguments);
    buffer->length += length;
}

uint64_t text_hash(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length);
}

const char *text_fit_name(ingot_scope *scope, const char *stem, const char *suffix, size_t limit)
{
    const size_t room = limit > strlen(suffix) ? limit - strlen(suffix) : 0;
    size_t length = strnlen(stem, room);
    while (length > 0 && continues_character(stem[length])) {
        length--;
    }
    return ingot_format(scope, "%.*s%s", (int)length, stem, suffix);
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Returns the edit distance of two words, ignoring case. Swapping neighbours counts as one edit.
 * `rows` has room for three rows of the table. */
static size_t distance(const char *from, const char *to, size_t *rows)
{
    const size_t width = strlen(to) + 1;
    const size_t height = strlen(from) + 1;
    for (size_t i = 0; i < height; i++) {
        size_t *row = rows + i % 3 * width;
        const size_t *above = rows + (i + 2) % 3 * width;
        const size_t *two_above = rows + (i + 1) % 3 * width;
        for (size_t j = 0; j < width; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + (lower(from[i - 1]) != lower(to[j - 1])));
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                row[j] = smaller(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[(height - 1) % 3 * width + width - 1];
}

const char *text_nearest(ingot_scope *scope, const char *word, const ingot_names *choices)
{
    const size_t length = strlen(word);
    if (length > LONGEST_SUGGESTION) {
        return NULL;
    }
    size_t *rows = ingot_allocate(scope, 3 * (length + 1) * sizeof *rows);
    const char *nearest = NULL;
    size_t bound = length / 3 + 2;
    for (size_t i = 0; i < choices->count; i++) {
        const size_t other = strlen(choices->items[i]);
        if (other >= length + bound || length >= other + bound) {
            continue;
        }
        const size_t edits = distance(choices->items[i], word, rows);
        if (edits < bound && edits < (length > other ? length : other)) {
            bound = edits;
            nearest = choices->items[i];
        }
    }
    return nearest;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

char *text_lower(ingot_scope *scope, const char *text)
{
    char *lowered = ingot_copy_bytes(scope, text, strlen(text));
    for (char *at = lowered; *at != '\0'; at++) {
        *at = lower(*at);
    }
    return lowered;
}

ingot_names text_split(ingot_scope *scope, const char *text, char separator)
{
    ingot_names pieces = {0};
    while (text != NULL && *text != '\0') {
        const char *end = strchrnul(text, separator);
        if (end > text) {
            INGOT_PUSH(scope, pieces, ingot_copy_bytes(scope, text, (size_t)(end - text)));
        }
        text = *end == '\0' ? end : end + 1;
    }
    return pieces;
}

size_t text_count_characters(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        count += !continues_character(bytes[i]);
    }
    return count;
}

size_t text_decode(const char *text, uint32_t *character)
{
    enum { LONGEST_CHARACTER = 4 };
    *character = (unsigned char)text[0];
    if (*character < 0x80) {
        return 1;
    }
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(
        (const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, LONGEST_CHARACTER), &code);
    if (length <= 0) {
        return 0;
    }
    *character = (uint32_t)code;
    return (size_t)length;
}

bool text_append_character(ingot_buffer *buffer, unsigned long character)
{
    if (character == 0 || character > INT32_MAX ||
        !utf8proc_codepoint_valid((utf8proc_int32_t)character)) {
        return false;
    }
    utf8proc_uint8_t bytes[4];
    const utf8proc_ssize_t length = utf8proc_encode_char((utf8proc_int32_t)character, bytes);
    text_append(buffer, (const char *)bytes, (size_t)length);
    return true;
}

size_t text_character_width(uint32_t character)
{
    return (size_t)utf8proc_charwidth((utf8proc_int32_t)character);
}

const char *text_plural(ingot_scope *scope, int64_t count, const char *noun)
{
    return ingot_format(scope, "%lld %s%s", (long long)count, noun, count == 1 ? "" : "s");
}
