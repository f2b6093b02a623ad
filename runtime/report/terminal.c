#include "report/terminal.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

#define ELLIPSIS "..."

terminal *terminal_open(ingot_scope *scope, int descriptor, bool may_colour)
{
    const char *no_color = getenv("NO_COLOR");
    terminal *self = INGOT_NEW(scope, terminal);
    self->descriptor = descriptor;
    self->interactive = isatty(descriptor) && !ingot_equal(getenv("TERM"), "dumb");
    self->coloured = self->interactive && may_colour && (no_color == NULL || *no_color == '\0');
    return self;
}

static struct winsize window(const terminal *self)
{
    struct winsize size = {0};
    if (ioctl(self->descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) {
        return (struct winsize){.ws_row = 24, .ws_col = 80};
    }
    return size;
}

size_t terminal_columns(const terminal *self)
{
    return window(self).ws_col;
}

size_t terminal_rows(const terminal *self)
{
    return window(self).ws_row;
}

static void write_bytes(terminal *self, const char *text, size_t length)
{
    for (size_t left = length; left > 0 && !self->broken;) {
        const ssize_t written = write(self->descriptor, text, left);
        if (written >= 0) {
            text += written;
            left -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = self->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            self->broken = true;
        }
    }
}

void terminal_write(terminal *self, const char *text)
{
    for (const char *nul = NULL; (nul = strstr(text, INGOT_NUL)) != NULL;) {
        write_bytes(self, text, (size_t)(nul - text));
        write_bytes(self, "", 1);
        text = nul + strlen(INGOT_NUL);
    }
    write_bytes(self, text, strlen(text));
}

/* Works as text_decode does, but also reads INGOT_NUL as the character NUL. */
static size_t decode(const char *text, uint32_t *character)
{
    const size_t length = text_decode(text, character);
    if (length == 0 && text_starts_with(text, INGOT_NUL)) {
        *character = 0;
        return strlen(INGOT_NUL);
    }
    return length;
}

/* Characters that override the writing direction count too, since they can reorder the rest of a
 * line. */
static bool is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x202A && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

typedef enum cleaning { CLEAN_TEXT, CLEAN_LINE, CLEAN_JSON } cleaning;

static void append_escape(ingot_buffer *output, cleaning mode, uint32_t character, bool valid)
{
    if (mode == CLEAN_JSON || character > 0xFF) {
        ingot_append_format(output, "\\u%04x", valid ? character : 0xFFFD);
    } else if (character == '\n' || character == '\t' || character == '\r') {
        ingot_append(output, character == '\n' ? "\\n" : character == '\t' ? "\\t" : "\\r");
    } else {
        ingot_append_format(output, "\\x%02x", character);
    }
}

static const char *clean(ingot_scope *scope, const char *text, cleaning mode)
{
    ingot_buffer output = ingot_new_buffer(scope);
    const char *copied = text;
    for (const char *at = text; *at != '\0';) {
        uint32_t character = 0;
        const size_t length = decode(at, &character);
        const bool layout = mode != CLEAN_LINE && (character == '\n' || character == '\t');
        if (length > 0 && (layout || !is_control(character))) {
            at += length;
            continue;
        }
        ingot_append_bytes(&output, copied, (size_t)(at - copied));
        if (mode != CLEAN_TEXT || at[0] != '\r' || at[1] != '\n') {
            append_escape(&output, mode, character, length > 0);
        }
        at += length > 0 ? length : 1;
        copied = at;
    }
    if (copied == text) {
        return text;
    }
    ingot_append(&output, copied);
    return output.text;
}

const char *terminal_clean(ingot_scope *scope, const char *text)
{
    return clean(scope, ingot_redact(scope, text), CLEAN_TEXT);
}

const char *terminal_clean_line(ingot_scope *scope, const char *text)
{
    return clean(scope, ingot_redact(scope, text), CLEAN_LINE);
}

const char *terminal_clean_json(ingot_scope *scope, const char *json)
{
    return clean(scope, json, CLEAN_JSON);
}

static void paint(const terminal *self, ingot_buffer *output, style look, const char *text,
                  size_t length)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "1",     [STYLE_FAINT] = "2",  [STYLE_GOOD] = "32",
        [STYLE_WARNING] = "1;33", [STYLE_BAD] = "1;31", [STYLE_ACCENT] = "36",
    };
    const bool painted = self->coloured && look != STYLE_PLAIN && length > 0;
    if (painted) {
        ingot_append_format(output, "\033[%sm", codes[look]);
    }
    ingot_append_bytes(output, text, length);
    ingot_append(output, painted ? "\033[0m" : "");
}

void terminal_append(const terminal *self, ingot_buffer *output, style look, const char *text)
{
    text = terminal_clean(output->scope, text);
    paint(self, output, look, text, strlen(text));
}

void terminal_append_lines(const terminal *self, ingot_buffer *output, style look, size_t indent,
                           const char *text)
{
    for (text = terminal_clean(output->scope, text); *text != '\0';) {
        const size_t length = strcspn(text, "\n");
        terminal_pad(output, 0, length > 0 ? indent : 0);
        paint(self, output, look, text, length);
        ingot_append(output, "\n");
        text += length + (text[length] == '\n');
    }
}

void terminal_pad(ingot_buffer *output, size_t used, size_t width)
{
    if (used < width) {
        ingot_append_format(output, "%*s", (int)(width - used), "");
    }
}

/* Steps over one character, and returns how many cells it fills. */
static size_t advance(const char **text)
{
    uint32_t character = 0;
    const size_t length = decode(*text, &character);
    *text += length > 0 ? length : 1;
    return length <= 1 ? 1 : text_character_width(character);
}

size_t terminal_width(const char *line)
{
    size_t width = 0;
    while (*line != '\0') {
        width += advance(&line);
    }
    return width;
}

const char *terminal_cut(ingot_scope *scope, const char *line, size_t width)
{
    if (terminal_width(line) <= width) {
        return line;
    }
    const char *end = line;
    const char *next = line;
    for (size_t used = strlen(ELLIPSIS); (used += advance(&next)) <= width;) {
        end = next;
    }
    return ingot_format(scope, "%.*s" ELLIPSIS, (int)(end - line), line);
}
