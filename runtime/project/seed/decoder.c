#include "project/seed/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
    CHUNK = 64 << 10,
    GROWTH = 4,           /* no encoding takes more bytes of UTF-8 than this for each of its own */
    LONGEST_ACCENTED = 3, /* Western words have no longer run of characters beyond ASCII */
};

typedef enum encoding_basis { STATED, ASSUMED, GUESSED } encoding_basis;

struct decoder {
    ingot_scope *scope;
    const char *file;
    int descriptor;
    struct stat opened_as;
    const char *encoding;
    encoding_basis basis;
    iconv_t converter; /* NULL if there is none */

    char *raw; /* CHUNK bytes */
    off_t offset;
    bool exhausted;
    bool undecodable; /* what follows the decoded text is not in the encoding */

    ingot_buffer text;
    size_t start;     /* of the next line in `text` */
    bool has_returns; /* until one is met, the end of a line is quicker to find */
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

static void release(void *argument)
{
    decoder *self = argument;
    if (self->converter != NULL) {
        iconv_close(self->converter);
    }
    close(self->descriptor);
}

ingot_place decoder_place(const decoder *self, int64_t line)
{
    return (ingot_place){.file = self->file, .line = line <= INT32_MAX ? (int32_t)line : 0};
}

static ingot_status fail_to_read(const decoder *self)
{
    return ingot_fail_at(self->scope, decoder_place(self, 0), "file_error",
                         "cannot read \"%s\": %s", self->file, strerror(errno));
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
    const ssize_t count = pread(self->descriptor, self->raw, 4, 0);
    if (count < 0) {
        return fail_to_read(self);
    }
    if (count == 4 && memcmp(self->raw, "PK\3\4", 4) == 0) {
        ingot_fail_at(self->scope, decoder_place(self, 0), "invalid_seed",
                      "\"%s\" is a workbook or a zip archive, not CSV", self->file);
        return ingot_hint(self->scope, "save the sheet as CSV");
    }
    for (size_t i = 0; i < INGOT_COUNT(marks); i++) {
        if ((size_t)count >= marks[i].length &&
            memcmp(self->raw, marks[i].bytes, marks[i].length) == 0) {
            stated = marks[i].encoding;
            break;
        }
    }
    self->basis = stated != NULL ? STATED : ASSUMED;
    self->encoding = stated != NULL ? stated : "UTF-8";
    self->converter = open_converter(self->scope, self->encoding);
    if (self->converter == NULL) {
        return ingot_fail_at(self->scope, decoder_place(self, 0), "invalid_encoding",
                             "this system cannot convert from %s", self->encoding);
    }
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
    self->descriptor = open(path_join(scope, root, file), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0) {
        return fail_to_read(self);
    }
    ingot_on_close(scope, release, self);
    if (fstat(self->descriptor, &self->opened_as) != 0 || !S_ISREG(self->opened_as.st_mode)) {
        return ingot_fail_at(scope, decoder_place(self, 0), "file_error",
                             "\"%s\" is not a regular file", file);
    }
    *opened = self;
    return choose_encoding(self, encoding);
}

void decoder_rewind(decoder *self)
{
    iconv(self->converter, NULL, NULL, NULL, NULL);
    self->offset = 0;
    self->exhausted = false;
    self->undecodable = false;
    self->text.length = 0;
    self->start = 0;
    self->lines = 0;
}

bool decoder_fall_back(decoder *self)
{
    if (self->basis != ASSUMED || !ingot_equal(self->scope->error->code, "invalid_encoding")) {
        return false;
    }
    iconv_t converter = open_converter(self->scope, "windows-1252");
    if (converter == NULL) {
        return false;
    }
    iconv_close(self->converter);
    self->converter = converter;
    self->basis = GUESSED;
    self->encoding = "Windows-1252";
    self->scope->error = NULL;
    decoder_rewind(self);
    return true;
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

/* How much of the bytes could be Western text. Another alphabet shows as a long run beyond ASCII,
 * and a stretch of UTF-8 by the pairs that its accents and punctuation start with. */
static size_t plausible_length(const unsigned char *bytes, size_t length)
{
    size_t run = 0;
    for (size_t i = 0; i < length; i++) {
        run = bytes[i] < 0x80 ? 0 : run + 1;
        const bool is_utf8 = run > 1 && ((bytes[i - 1] == 0xC3 && bytes[i] < 0xC0) ||
                                         (bytes[i - 1] == 0xE2 && bytes[i] == 0x80));
        if (is_utf8 || run > LONGEST_ACCENTED) {
            return i;
        }
    }
    return length;
}

/* Converts the first `count` raw bytes. A character that the chunk cuts is read again later. */
static void convert(decoder *self, size_t count)
{
    if (self->basis != STATED && is_ascii(self->raw, count)) {
        ingot_append_bytes(&self->text, self->raw, count);
        self->offset += (off_t)count;
        return;
    }
    const size_t usable =
        self->basis == GUESSED ? plausible_length((unsigned char *)self->raw, count) : count;
    char *input = self->raw;
    size_t unread = usable;
    char *const converted = self->raw + CHUNK;
    char *output = converted;
    size_t room = (size_t)CHUNK * GROWTH;
    const bool stopped = iconv(self->converter, &input, &unread, &output, &room) == (size_t)-1;
    self->undecodable = usable < count || (stopped && (errno == EILSEQ || unread == count));
    ingot_append_bytes(&self->text, converted, (size_t)(output - converted));
    self->offset += (off_t)(usable - unread);
}

/* A seed is read twice, and what the first reading found must hold for the second. */
static ingot_status check_unchanged(const decoder *self)
{
    struct stat now;
    if (fstat(self->descriptor, &now) != 0) {
        return fail_to_read(self);
    }
    if (now.st_size != self->opened_as.st_size ||
        memcmp(&now.st_mtim, &self->opened_as.st_mtim, sizeof now.st_mtim) != 0) {
        ingot_fail_at(self->scope, decoder_place(self, 0), "file_error",
                      "\"%s\" changed while it was being read", self->file);
        return ingot_hint(self->scope, "build again");
    }
    return INGOT_OK;
}

static ingot_status refill(decoder *self)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = decoder_place(self, self->lines + 1);
    if (self->undecodable) {
        ingot_fail_at(scope, place, "invalid_encoding", "the text is not in %s%s",
                      self->basis == GUESSED ? "UTF-8 throughout, nor in " : "", self->encoding);
        return ingot_hint(scope, "save the file as UTF-8, or name its encoding in "
                                 "csv_settings.encoding, such as windows-1251 or shift_jis");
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

    const ssize_t count = pread(self->descriptor, self->raw, CHUNK, self->offset);
    if (count < 0) {
        return errno == EINTR ? INGOT_OK : fail_to_read(self);
    }
    const size_t held = self->text.length;
    convert(self, (size_t)count);
    self->has_returns =
        self->has_returns || memchr(self->text.text + held, '\r', self->text.length - held) != NULL;
    self->exhausted = count == 0;
    return self->exhausted ? check_unchanged(self) : INGOT_OK;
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
    const size_t mark = self->lines == 1 && text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    *line = (text_line){text + mark, length - mark, end_length, self->lines};
    return INGOT_OK;
}
