/* A row that fits one line, and has quotes only around whole fields, is split in place. libcsv
 * parses any other. */
#include "seed/csv/rows.h"

#include <csv.h>
#include <stdlib.h>

#include "base/scope.h"

enum {
    STRICT = CSV_STRICT | CSV_EMPTY_IS_NULL,
    LENIENT = CSV_EMPTY_IS_NULL,
    FIELD_BLOCK = 256 << 10, /* libcsv grows its buffer by this much at a time */
};

struct row_reader {
    ingot_scope *scope;
    decoder *source;
    csv_settings settings;
    struct csv_parser parser;
    ingot_buffer unquoted; /* the fields that libcsv has given for this row, end to end */
    bool complete;
    bool keeps_blanks;
    row_conventions conventions;
    csv_row row;
};

static void release(void *argument)
{
    csv_free(argument);
}

row_reader *rows_new(ingot_scope *scope, decoder *source)
{
    row_reader *self = INGOT_NEW(scope, row_reader);
    *self = (row_reader){.scope = scope, .source = source, .unquoted = ingot_new_buffer(scope)};
    csv_init(&self->parser, STRICT);
    ingot_on_close(scope, release, &self->parser);
    return self;
}

static int is_never_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

static void *reallocate(void *memory, size_t size)
{
    return must_have(realloc(memory, size));
}

static bool trims(const row_reader *self)
{
    return self->settings.padded && !self->settings.keeps_spaces;
}

ingot_status rows_restart(row_reader *self, const csv_settings *settings)
{
    self->settings = *settings;
    self->keeps_blanks = false;
    self->conventions = (row_conventions){0};
    csv_free(&self->parser);
    csv_init(&self->parser, STRICT);
    csv_set_delim(&self->parser, (unsigned char)settings->delimiter);
    csv_set_quote(&self->parser, (unsigned char)settings->quote);
    csv_set_space_func(&self->parser, trims(self) ? NULL : is_never_space);
    csv_set_realloc_func(&self->parser, reallocate);
    csv_set_blk_size(&self->parser, FIELD_BLOCK);

    decoder_rewind(self->source);
    text_line line = {.text = ""};
    while (line.text != NULL && line.number < settings->skip_rows) {
        INGOT_TRY(decoder_next(self->source, &line));
    }
    return INGOT_OK;
}

void rows_keep_blanks(row_reader *self)
{
    self->keeps_blanks = true;
}

row_conventions rows_conventions(const row_reader *self)
{
    return self->conventions;
}

/* `last` is the row's last line, and `size` that of the lines before it. */
static void note_row(row_reader *self, const text_line *last, size_t size)
{
    row_conventions *conventions = &self->conventions;
    size += last->length + last->end_length;
    conventions->longest_row = size > conventions->longest_row ? size : conventions->longest_row;
    conventions->has_line_feeds |= last->text[last->length] == '\n';
    conventions->has_return_pairs |= last->end_length == 2;
    conventions->is_irregular |= last->end_length == 1 && last->text[last->length] == '\r';
}

static void split_plain(row_reader *self, const text_line *line)
{
    const char *const end = line->text + line->length;
    for (const char *start = line->text; start <= end;) {
        const char *stop = memchr(start, self->settings.delimiter, (size_t)(end - start));
        stop = stop != NULL ? stop : end;
        csv_field field = {start, (size_t)(stop - start)};
        field = trims(self) ? csv_field_trim(field) : field;
        INGOT_PUSH(self->scope, self->row.fields, field.length > 0 ? field : (csv_field){0});
        start = stop + 1;
    }
}

/* Gives up at a doubled or a stray quote, and at one that the line leaves open. */
static bool split_simply_quoted(row_reader *self, const text_line *line)
{
    const char quote = self->settings.quote;
    const char delimiter = self->settings.delimiter;
    const char *const end = line->text + line->length;
    for (const char *at = line->text; at <= end; at++) {
        const bool is_quoted = at < end && *at == quote;
        const char *const start = at + is_quoted;
        for (at = start; at < end && *at != quote && (is_quoted || *at != delimiter);) {
            at++;
        }
        const csv_field field = {is_quoted || at > start ? start : NULL, (size_t)(at - start)};
        if ((is_quoted && at++ == end) || (at < end && *at != delimiter)) {
            self->row.fields.count = 0;
            return false;
        }
        INGOT_PUSH(self->scope, self->row.fields, field);
    }
    return true;
}

/* The buffer may yet move, so the field is pointed at it only when the row is complete. */
static void take_field(void *bytes, size_t length, void *argument)
{
    row_reader *self = argument;
    ingot_append_bytes(&self->unquoted, bytes, length);
    INGOT_PUSH(self->scope, self->row.fields, (csv_field){bytes != NULL ? "" : NULL, length});
}

static void end_row(int terminator, void *argument)
{
    (void)terminator;
    row_reader *self = argument;
    self->complete = true;
    const char *next = self->unquoted.text;
    for (size_t i = 0; i < self->row.fields.count; i++) {
        csv_field *field = &self->row.fields.items[i];
        field->text = field->text != NULL ? next : NULL;
        next += field->length;
    }
}

static ingot_status fail_quoting(const row_reader *self, const char *problem)
{
    const char quote = self->settings.quote;
    ingot_fail_at(self->scope, decoder_place(self->source, self->row.line), "invalid_seed",
                  "field %zu %s", self->row.fields.count + 1, problem);
    return ingot_hint(self->scope,
                      "write a %c inside quotes as %c%c; if the file quotes with another "
                      "character, set csv_settings.quotechar",
                      quote, quote, quote);
}

static ingot_status parse(row_reader *self, const char *bytes, size_t length)
{
    for (;;) {
        const size_t parsed = csv_parse(&self->parser, bytes, length, take_field, end_row, self);
        if (parsed == length) {
            return INGOT_OK;
        }
        if (self->parser.quoted) {
            return fail_quoting(self, "goes on after its closing quote");
        }
        /* A quote in a field that did not open with one, as in 5" pipe, can only be text. */
        self->conventions.is_irregular = true;
        csv_set_opts(&self->parser, LENIENT);
        csv_parse(&self->parser, bytes + parsed, 1, take_field, end_row, self);
        csv_set_opts(&self->parser, STRICT);
        bytes += parsed + 1;
        length -= parsed + 1;
    }
}

/* Spaces between a delimiter and an opening quote cannot be a part of the value. */
static ingot_status parse_line(row_reader *self, const char *bytes, size_t length)
{
    const char *const end = bytes + length;
    const bool skips = self->settings.padded && !trims(self);
    for (const char *stop = NULL; skips && (stop = memchr(bytes, self->settings.delimiter,
                                                          (size_t)(end - bytes))) != NULL;) {
        INGOT_TRY(parse(self, bytes, (size_t)(++stop - bytes)));
        for (bytes = stop; stop < end && *stop == ' ';) {
            stop++;
        }
        bytes = !self->parser.quoted && stop < end && *stop == self->settings.quote ? stop : bytes;
    }
    return parse(self, bytes, (size_t)(end - bytes));
}

static ingot_status split_quoted(row_reader *self, text_line line)
{
    self->complete = false;
    self->unquoted.length = 0;
    for (size_t size = 0; line.text != NULL && size <= LONGEST_ROW;) {
        INGOT_TRY(parse_line(self, line.text, line.length + line.end_length));
        if (line.end_length == 0) {
            INGOT_TRY(parse(self, "\n", 1));
        }
        if (self->complete) {
            note_row(self, &line, size);
            return INGOT_OK;
        }
        self->conventions.has_inner_breaks = true;
        size += line.length + line.end_length;
        INGOT_TRY(decoder_next(self->source, &line));
    }
    return fail_quoting(self, "opens a quote that is never closed");
}

static bool is_blank(const row_reader *self, const text_line *line)
{
    for (size_t i = 0; i < line->length; i++) {
        const char byte = line->text[i];
        if (byte != ' ' && byte != '\t' && byte != self->settings.delimiter) {
            return false;
        }
    }
    return true;
}

ingot_status rows_next(row_reader *self, const csv_row **row)
{
    *row = &self->row;
    self->row.fields.count = 0;
    self->row.follows_blank = false;
    self->row.empty_rows = 0;

    text_line line;
    INGOT_TRY(decoder_next(self->source, &line));
    while (line.text != NULL && is_blank(self, &line)) {
        note_row(self, &line, 0);
        self->conventions.has_empty_lines = true;
        self->conventions.is_irregular |= line.length > 0;
        if (self->keeps_blanks) {
            self->row.line = line.number;
            INGOT_PUSH(self->scope, self->row.fields, (csv_field){0});
            return INGOT_OK;
        }
        self->row.follows_blank = true;
        if (memchr(line.text, self->settings.delimiter, line.length) != NULL &&
            self->row.empty_rows++ == 0) {
            self->row.empty_line = line.number;
        }
        INGOT_TRY(decoder_next(self->source, &line));
    }
    self->row.line = line.number;
    if (line.text == NULL) {
        return INGOT_OK;
    }
    if (memchr(line.text, self->settings.quote, line.length) == NULL) {
        split_plain(self, &line);
    } else if (self->settings.padded || !split_simply_quoted(self, &line)) {
        return split_quoted(self, line);
    }
    note_row(self, &line, 0);
    return INGOT_OK;
}
