#include "report/excerpt.h"

#include "base/file.h"
#include "base/text.h"

#define LARGEST_FILE ((size_t)16 << 20)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* In characters: how much of a long line is shown before the place, and from it on. */
enum { SHOWN_BEFORE = 60, SHOWN_AFTER = 60 };

/* Errors come file by file, so the last file read is kept. */
struct excerpts {
    const char *root;
    ingot_scope *file_scope; /* owns the rest */
    const char *file;
    ingot_names lines;
};

static void close_file(void *argument)
{
    const excerpts *self = argument;
    if (self->file_scope != NULL) {
        ingot_close_scope(self->file_scope);
    }
}

excerpts *excerpts_new(ingot_scope *scope, const char *root)
{
    excerpts *self = INGOT_NEW(scope, excerpts);
    self->root = ingot_copy(scope, root);
    ingot_on_close(scope, close_file, self);
    return self;
}

static void open_file(excerpts *self, ingot_scope *parent, const char *file)
{
    close_file(self);
    ingot_scope *scope = self->file_scope = ingot_open_scope(parent);
    self->file = ingot_copy(scope, file);
    self->lines = (ingot_names){0};

    ingot_buffer bytes = ingot_new_buffer(scope);
    if (file_read(scope, path_join(scope, self->root, file), LARGEST_FILE, &bytes) != INGOT_OK ||
        bytes.length == 0 || strlen(bytes.text) != bytes.length) {
        return;
    }
    char *rest = bytes.text;
    rest += text_starts_with(rest, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (rest != NULL) {
        char *line = strsep(&rest, "\n");
        if (text_ends_with(line, "\r")) {
            line[strlen(line) - 1] = '\0';
        }
        INGOT_PUSH(scope, self->lines, line);
    }
}

static bool mentions(ingot_scope *scope, const char *text, const char *words)
{
    const ingot_names wanted = text_split(scope, words, ' ');
    for (size_t i = 0; i < wanted.count; i++) {
        if (strcasestr(text, wanted.items[i]) != NULL) {
            return true;
        }
    }
    return false;
}

static size_t indentation(const char *line)
{
    return strspn(line, " \t");
}

/* Looks for signs of credentials in the line, in its TOML table's name and in the YAML keys above
 * it. The line alone is not enough, since a key may be misspelled and a value may span lines. */
static bool is_under_credentials(const excerpts *self, ingot_scope *scope, size_t line)
{
    static const char words[] = "pass pwd secret token credential connect conect catalog url dsn";
    size_t depth = SIZE_MAX;
    for (size_t i = line + 1; i-- > 0;) {
        const char *text = self->lines.items[i];
        const size_t indent = indentation(text);
        const bool table = text[indent] == '[';
        if (text[indent] == '\0' ||
            (indent >= depth && !table && !strstr(text, "\"\"\"") && !strstr(text, "'''"))) {
            continue;
        }
        if (mentions(scope, text, words)) {
            return true;
        }
        if (table && i < line) {
            break;
        }
        depth = indent;
    }
    return false;
}

/* A line in error may never have been parsed, so its password cannot be known and masked. */
static bool could_hold_password(const excerpts *self, ingot_scope *scope, size_t line)
{
    const char *text = self->lines.items[line];
    if (ingot_redact(scope, text) != text || (strstr(text, ":/") && strchr(text, '@')) ||
        mentions(scope, text, "password passwd")) {
        return true;
    }
    const char *name = path_name(self->file);
    if (!mentions(scope, name, ".toml .yml .yaml .json")) {
        return false;
    }
    return mentions(scope, name, "local. profile secret") ||
           is_under_credentials(self, scope, line);
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; count > 0 && *text != '\0'; count--) {
        do {
            text++;
        } while (((unsigned char)*text & 0xC0) == 0x80);
    }
    return text;
}

/* Takes up to `count` characters from `*text`, ready to show. A tab becomes a space. */
static const char *take(ingot_scope *scope, const char **text, size_t count)
{
    const char *end = skip_characters(*text, count);
    char *piece = ingot_copy_bytes(scope, *text, (size_t)(end - *text));
    for (char *tab = strchr(piece, '\t'); tab != NULL; tab = strchr(tab, '\t')) {
        *tab = ' ';
    }
    *text = end;
    return terminal_clean_line(scope, piece);
}

static void append_gutter(const terminal *stream, ingot_buffer *output, int width, const char *text)
{
    terminal_append(stream, output, STYLE_ACCENT,
                    ingot_format(output->scope, " %*s |", width, text));
}

void excerpts_append(excerpts *self, const terminal *stream, ingot_buffer *output, style look,
                     ingot_place place)
{
    ingot_scope *scope = output->scope;
    if (!ingot_equal(self->file, place.file)) {
        open_file(self, scope, place.file);
    }
    const size_t line = (size_t)place.line - 1;
    if (place.line < 1 || line >= self->lines.count || could_hold_password(self, scope, line)) {
        return;
    }

    const size_t column = place.column > 0 ? (size_t)place.column - 1 : 0;
    const size_t hidden = column > 2 * SHOWN_BEFORE ? column - SHOWN_BEFORE : 0;
    const size_t length = place.length > 0 ? (size_t)place.length : 1;
    const char *rest = skip_characters(self->lines.items[line], hidden);
    const char *before =
        ingot_format(scope, "%s%s", hidden > 0 ? "..." : "", take(scope, &rest, column - hidden));
    const char *marked = take(scope, &rest, length < SHOWN_AFTER ? length : SHOWN_AFTER);
    const char *after = take(scope, &rest, column < SHOWN_BEFORE ? 2 * SHOWN_AFTER : SHOWN_AFTER);

    const char *number = ingot_format(scope, "%d", place.line);
    const int width = (int)strlen(number);
    append_gutter(stream, output, width, "");
    ingot_append(output, "\n");
    append_gutter(stream, output, width, number);
    ingot_append_format(output, " %s%s%s%s\n", before, marked, after, *rest != '\0' ? "..." : "");
    if (place.column > 0) {
        const size_t cells = *marked == '\0' ? 1 : terminal_width(marked);
        append_gutter(stream, output, width, "");
        terminal_pad(output, 0, 1 + terminal_width(before));
        terminal_append(stream, output, look, memset(ingot_allocate(scope, cells + 1), '^', cells));
        ingot_append(output, "\n");
    }
}
