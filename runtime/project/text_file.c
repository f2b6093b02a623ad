#include "project/text_file.h"

#include <iconv.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "sql/literal.h"
#include "sql/place.h"

static bool has_mark(const ingot_buffer *bytes, const char *mark, size_t length)
{
    return bytes->length >= length && memcmp(bytes->text, mark, length) == 0;
}

/* The encoding that a byte order mark announces, unless it is UTF-8. */
static const char *wide_encoding(const ingot_buffer *bytes)
{
    if (has_mark(bytes, "\xFF\xFE\0\0", 4) || has_mark(bytes, "\0\0\xFE\xFF", 4)) {
        return "UTF-32";
    }
    return has_mark(bytes, "\xFF\xFE", 2) || has_mark(bytes, "\xFE\xFF", 2) ? "UTF-16" : NULL;
}

static ingot_status convert(ingot_scope *scope, const char *file, const char *encoding,
                            ingot_buffer *bytes)
{
    size_t unread = bytes->length;
    size_t room = 2 * unread;
    char *input = bytes->text;
    char *const converted = ingot_allocate(scope, room + 1);
    char *output = converted;

    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter != -1) {
        iconv(converter, &input, &unread, &output, &room);
        iconv_close(converter);
    }
    *bytes = (ingot_buffer){scope, converted, (size_t)(output - converted), 0};
    if (unread > 0) {
        ingot_fail_at(scope, place_after(place_of_file(file), converted, bytes->length),
                      "invalid_encoding", "the file starts as %s but is not valid %s", encoding,
                      encoding);
        return ingot_hint(scope, "save it as UTF-8");
    }
    return INGOT_OK;
}

static void normalize_line_ends(ingot_buffer *bytes)
{
    char *output = memchr(bytes->text, '\r', bytes->length);
    if (output == NULL) {
        return;
    }
    for (const char *at = output; at < bytes->text + bytes->length; at++) {
        const bool is_return = *at == '\r';
        at += is_return && at[1] == '\n';
        *output++ = (char)(is_return ? '\n' : *at);
    }
    *output = '\0';
    bytes->length = (size_t)(output - bytes->text);
}

static ingot_status check_characters(ingot_scope *scope, const char *file,
                                     const ingot_buffer *bytes)
{
    const unsigned char *start = (const unsigned char *)bytes->text;
    size_t valid = 0;
    for (size_t length = 1; length > 0 && start[valid] != '\0'; valid += length) {
        uint32_t character = 0;
        length = start[valid] < 0x80 ? 1 : text_decode(bytes->text + valid, &character);
    }
    if (valid == bytes->length) {
        return INGOT_OK;
    }
    const ingot_place place = place_after(place_of_file(file), bytes->text, valid);
    if (start[valid] == '\0') {
        ingot_fail_at(scope, place, "invalid_encoding", "the file holds a NUL byte");
        return ingot_hint(scope, "save it as UTF-8; UTF-16 needs a byte order mark");
    }
    ingot_fail_at(scope, place, "invalid_encoding",
                  "the file's encoding is not UTF-8: byte 0x%02X is no character", start[valid]);
    return ingot_hint(scope, "save it as UTF-8; it may now be in Windows-1252 or Latin-1");
}

ingot_status text_file_decode(ingot_scope *scope, const char *file, ingot_buffer bytes,
                              const char **text)
{
    const char *encoding = wide_encoding(&bytes);
    if (encoding != NULL) {
        INGOT_TRY(convert(scope, file, encoding, &bytes));
    }
    while (has_mark(&bytes, "\xEF\xBB\xBF", 3)) {
        bytes.text += 3;
        bytes.length -= 3;
    }
    normalize_line_ends(&bytes);
    *text = bytes.text;
    return check_characters(scope, file, &bytes);
}

ingot_status text_file_read(ingot_scope *scope, const char *root, const char *file,
                            const char **text)
{
    ingot_buffer bytes;
    const ingot_status status = file_read(scope, path_join(scope, root, file), TEXT_LIMIT, &bytes);
    INGOT_TRY(error_locate(scope, status, (ingot_place){.file = file}));
    return text_file_decode(scope, file, bytes, text);
}

ingot_status text_file_explain(ingot_scope *scope, const char *text)
{
    static const struct {
        const char *trace;
        const char *remedy;
    } traces[] = {
        {"```", "a Markdown fence: remove it"},
        {NO_BREAK_SPACE, "a no-break space: type a plain one"},
        {"\u201C", "a curly quote: type a straight one"},
        {"\u2018", "a curly quote: type a straight one"},
    };
    /* A parser may notice only on the line after the mistake. */
    const int32_t noticed = scope->error->place.line;
    const char *start = text;
    for (int32_t line = 1; line <= noticed && *start != '\0'; line++) {
        const size_t length = strcspn(start, "\n");
        for (size_t i = 0; line + 1 >= noticed && i < INGOT_COUNT(traces); i++) {
            if (memmem(start, length, traces[i].trace, strlen(traces[i].trace)) != NULL) {
                return ingot_hint(scope, "line %d has %s", line, traces[i].remedy);
            }
        }
        start += length + (start[length] == '\n');
    }
    return INGOT_FAILED;
}
