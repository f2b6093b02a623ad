#include "seed/csv/decoder.h"

#include <errno.h>
#include <iconv.h>
#include <strings.h>

#include "base/signals.h"
#include "base/text.h"
#include "seed/csv/bytes.h"

enum {
    CHUNK = 64 << 10,
    GROWTH = 4, /* no encoding takes more bytes of UTF-8 than this for each of its own */
};

struct decoder {
    ingot_scope *scope;
    const char *file;
    byte_reader *bytes;
    const char *encoding;
    bool is_utf8;
    size_t mark_length;
    iconv_t converter;

    char *raw;      /* CHUNK bytes, and then room for their conversion */
    size_t carried; /* at the start of `raw`: a character that the last chunk cut */
    bool started;
    bool exhausted;
    bool undecodable; /* what follows the decoded text is not in the encoding */

    ingot_buffer text;
    size_t start;     /* of the next line in `text` */
    bool has_returns; /* a \r was seen; until then, line ends are quicker to find */
    int64_t lines;
};

/* Takes Python's names too, since other tools' projects use them. NULL if it is unknown. */
static iconv_t open_converter(ingot_scope *scope, const char *encoding)
{
    char *name = text_lower(scope, encoding);
    for (char *at = strchr(name, '_'); at != NULL; at = strchr(at, '_')) {
        *at = '-';
    }
    const char *known = ingot_equal(name, "utf-8-sig") ? "utf-8"
                        : ingot_equal(name, "latin-1") ? "latin1"
                                                       : name;
    iconv_t converter = iconv_open("UTF-8", known);
    return (intptr_t)converter == -1 ? NULL : converter;
}

bool decoder_knows(ingot_scope *scope, const char *encoding)
{
    /* iconv reads an empty name as the locale's encoding, and options after a slash. */
    const bool plain = encoding[0] != '\0' && strchr(encoding, '/') == NULL;
    iconv_t converter = plain ? open_converter(scope, encoding) : NULL;
    if (converter != NULL) {
        iconv_close(converter);
    }
    return converter != NULL;
}

static void release(void *converter)
{
    iconv_close(converter);
}

ingot_place decoder_place(const decoder *self, int64_t line)
{
    return (ingot_place){.file = self->file, .line = line <= INT32_MAX ? (int32_t)line : 0};
}

static ingot_status choose_encoding(decoder *self, const char *stated)
{
    /* Longer marks come first: UTF-32's starts with UTF-16's. */
    static const struct {
        const char *bytes;
        size_t length;
        const char *encoding;
    } marks[] = {
        {"\xFF\xFE\0\0", 4, "UTF-32LE"}, {"\0\0\xFE\xFF", 4, "UTF-32BE"},
        {"\xEF\xBB\xBF", 3, "UTF-8"},    {"\xFF\xFE", 2, "UTF-16LE"},
        {"\xFE\xFF", 2, "UTF-16BE"},
    };
    size_t count = 0;
    INGOT_TRY(bytes_read(self->bytes, self->raw, 4, &count));
    bytes_rewind(self->bytes);
    if (count == 4 && memcmp(self->raw, "PK\3\4", 4) == 0) {
        ingot_fail_at(self->scope, decoder_place(self, 0), "invalid_seed",
                      "\"%s\" is a workbook or a zip archive, not CSV", self->file);
        return ingot_hint(self->scope, "save the sheet as CSV");
    }
    for (size_t i = 0; i < INGOT_COUNT(marks); i++) {
        if (count >= marks[i].length && memcmp(self->raw, marks[i].bytes, marks[i].length) == 0) {
            stated = marks[i].encoding;
            self->mark_length = marks[i].length;
            break;
        }
    }
    self->encoding = stated != NULL ? stated : "UTF-8";
    self->is_utf8 = strcasecmp(self->encoding, "UTF-8") == 0;
    self->converter = open_converter(self->scope, self->encoding);
    if (self->converter == NULL) {
        return ingot_fail_at(self->scope, decoder_place(self, 0), "invalid_encoding",
                             "this system cannot convert from %s", self->encoding);
    }
    ingot_on_close(self->scope, release, self->converter);
    return INGOT_OK;
}

ingot_status decoder_open(ingot_scope *scope, const char *root, const char *file,
                          const char *encoding, decoder **opened)
{
    decoder *self = INGOT_NEW(scope, decoder);
    *self = (decoder){.scope = scope,
                      .file = file,
                      .raw = ingot_allocate(scope, (size_t)CHUNK * (1 + GROWTH)),
                      .text = ingot_new_buffer(scope)};
    *opened = self;
    INGOT_TRY(bytes_open(scope, root, file, &self->bytes));
    return choose_encoding(self, encoding);
}

void decoder_rewind(decoder *self)
{
    iconv(self->converter, NULL, NULL, NULL, NULL);
    bytes_rewind(self->bytes);
    self->carried = 0;
    self->started = false;
    self->exhausted = false;
    self->undecodable = false;
    self->text.length = 0;
    self->start = 0;
    self->lines = 0;
}

bool decoder_is_utf8(const decoder *self)
{
    return self->is_utf8;
}

bool decoder_has_mark(const decoder *self)
{
    return self->mark_length > 0;
}

static bool is_ascii(const char *bytes, size_t length)
{
    uint64_t bits = 0;
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        bits |= word;
    }
    for (; at < length; at++) {
        bits |= (unsigned char)bytes[at];
    }
    return (bits & UINT64_C(0x8080808080808080)) == 0;
}

/* Converts the raw bytes from `start` to `end`. ASCII is UTF-8 already. */
static void convert(decoder *self, size_t start, size_t end)
{
    char *input = self->raw + start;
    size_t unread = end - start;
    self->carried = 0;
    if (self->is_utf8 && is_ascii(input, unread)) {
        ingot_append_bytes(&self->text, input, unread);
        return;
    }
    char *const converted = self->raw + CHUNK;
    char *output = converted;
    size_t room = (size_t)CHUNK * GROWTH;
    const bool stopped = iconv(self->converter, &input, &unread, &output, &room) == (size_t)-1;
    self->undecodable = stopped && (errno == EILSEQ || unread == end - start);
    if (end == 0) {
        /* A converter may hold a last letter back, in case an accent follows it. */
        iconv(self->converter, NULL, NULL, &output, &room);
    }
    ingot_append_bytes(&self->text, converted, (size_t)(output - converted));
    memmove(self->raw, input, unread);
    self->carried = unread;
}

static ingot_status refill(decoder *self)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = decoder_place(self, self->lines + 1);
    if (signals_interrupt() != 0) {
        ingot_fail(scope, "cancelled", "the run was cancelled");
        return INGOT_CANCELLED;
    }
    if (self->undecodable) {
        ingot_fail_at(scope, place, "invalid_encoding", "the text is not in %s", self->encoding);
        return ingot_hint(scope, "save the file as UTF-8, or name its encoding in "
                                 "csv_settings.encoding, such as windows-1252 or shift_jis");
    }
    self->text.length -= self->start;
    if (self->text.length > LONGEST_ROW) {
        return ingot_fail_at(scope, place, "limit_exceeded", "the line is longer than %d MiB",
                             LONGEST_ROW >> 20);
    }
    if (self->start > 0) {
        memmove(self->text.text, self->text.text + self->start, self->text.length);
    }
    self->start = 0;

    size_t count = 0;
    INGOT_TRY(bytes_read(self->bytes, self->raw + self->carried, CHUNK - self->carried, &count));
    const size_t held = self->text.length;
    const size_t end = self->carried + count;
    convert(self, !self->started && end >= self->mark_length ? self->mark_length : 0, end);
    self->started = true;
    self->has_returns =
        self->has_returns || memchr(self->text.text + held, '\r', self->text.length - held) != NULL;
    self->exhausted = end == 0;
    return INGOT_OK;
}

ingot_status decoder_next_piece(decoder *self, text_line *piece)
{
    do {
        self->start = self->text.length;
        INGOT_TRY(refill(self));
    } while (self->text.length == 0 && !self->exhausted);
    *piece = (text_line){.text = self->text.length > 0 ? self->text.text : NULL,
                         .length = self->text.length};
    return INGOT_OK;
}

/* Finds the length of the next line, reading until its end and the byte after that are at hand. */
static ingot_status find_line_end(decoder *self, size_t *length)
{
    *length = 0;
    for (;;) {
        const size_t held = self->text.length - self->start;
        if (held > 0) {
            const char *rest = self->text.text + self->start + *length;
            *length +=
                self->has_returns ? strcspn(rest, "\r\n") : (size_t)(strchrnul(rest, '\n') - rest);
        }
        const bool complete = *length + 1 < held || (*length < held && self->undecodable);
        if (complete || self->exhausted) {
            return INGOT_OK;
        }
        INGOT_TRY(refill(self));
    }
}

ingot_status decoder_next(decoder *self, text_line *line)
{
    size_t length = 0;
    INGOT_TRY(find_line_end(self, &length));
    if (self->start == self->text.length) {
        *line = (text_line){.number = self->lines};
        return INGOT_OK;
    }
    const char *text = self->text.text + self->start;
    const bool is_last = self->start + length == self->text.length;
    if (!is_last && text[length] == '\0') {
        ingot_fail_at(self->scope, decoder_place(self, self->lines + 1), "invalid_seed",
                      "the line holds a NUL byte");
        return ingot_hint(self->scope, "remove it; if the file is UTF-16 with no byte order mark, "
                                       "set csv_settings.encoding to utf-16le or utf-16be");
    }
    const size_t end_length = is_last                                            ? 0
                              : text[length] == '\r' && text[length + 1] == '\n' ? 2
                                                                                 : 1;
    self->start += length + end_length;
    self->lines++;
    /* A file may start with two byte order marks, if a program kept the first as text and added its
     * own. */
    const size_t mark = self->lines == 1 && text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    *line = (text_line){text + mark, length - mark, end_length, self->lines};
    return INGOT_OK;
}
