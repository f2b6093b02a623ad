/*
 * The first rows are read once with each likely delimiter, and the reading that gives the most
 * regular table wins. Lines are skipped as a title only on evidence, since taking the first row of
 * data for the header would lose it in silence.
 */
#include "seed/csv/dialect.h"

#include "base/text.h"
#include "seed/spelling.h"

enum { SAMPLED_ROWS = 100, LONGEST_TITLE = 20 };

typedef struct row_shape {
    int64_t line;
    size_t width;
    size_t filled;
    size_t data; /* fields that are numbers or dates */
    bool starts_with_data;
    bool padded;
    bool follows_blank;
} row_shape;

typedef struct reading {
    csv_settings settings;
    INGOT_LIST(row_shape) rows;
    size_t header; /* in `rows` */
    size_t misfits;
} reading;

bool dialect_is_data(csv_field field)
{
    field = csv_field_trim(field);
    numeral number;
    return field.length > 0 &&
           (numeral_read(field, '.', &number) || numeral_read(field, ',', &number) ||
            moment_read(field) != MOMENT_NONE || moment_needs_format(field));
}

static row_shape shape_of(const csv_row *row)
{
    row_shape shape = {.line = row->line,
                       .width = row->fields.count,
                       .padded = row->fields.count > 1,
                       .follows_blank = row->follows_blank};
    for (size_t i = 0; i < row->fields.count; i++) {
        const csv_field field = row->fields.items[i];
        shape.filled += csv_field_trim(field).length > 0;
        shape.data += dialect_is_data(field);
        shape.padded &= i == 0 || (field.length > 0 && field.text[0] == ' ');
    }
    shape.starts_with_data = dialect_is_data(row->fields.items[0]);
    /* R and pandas leave the column of row labels unnamed, in a header that is whole otherwise. */
    shape.filled += shape.filled > 0 && shape.filled + 1 == shape.width &&
                    csv_field_trim(row->fields.items[0]).length == 0;
    return shape;
}

/* The header is the first of the rows with the most fields, if it looks like names and the rows
 * above it look like a title. */
static size_t find_header(const reading *self)
{
    const row_shape *rows = self->rows.items;
    size_t fullest = 0;
    size_t fullest_above = 0;
    for (size_t i = 1; i < self->rows.count && i <= LONGEST_TITLE; i++) {
        if (rows[i].filled > rows[fullest].filled) {
            fullest_above = rows[fullest].filled;
            fullest = i;
        }
    }
    if (fullest == 0 || fullest + 1 == self->rows.count || rows[fullest].data > 0 ||
        rows[fullest + 1].width != rows[fullest].width) {
        return 0;
    }
    /* A first line that is as wide as the table may just as well be its header. */
    const bool heads_data =
        fullest_above <= 1 && rows[fullest + 1].data > 0 && rows[0].width != rows[fullest].width;
    return rows[fullest].follows_blank || heads_data ? fullest : 0;
}

static ingot_status sample(ingot_scope *scope, row_reader *rows, reading *self)
{
    self->rows.count = 0;
    ingot_status status = rows_restart(rows, &self->settings);
    while (status == INGOT_OK && self->rows.count < SAMPLED_ROWS) {
        const csv_row *row = NULL;
        status = rows_next(rows, &row);
        if (status != INGOT_OK || row->fields.count == 0) {
            break;
        }
        INGOT_PUSH(scope, self->rows, shape_of(row));
    }
    /* Quotes that make no sense count against this delimiter. If it wins all the same, reading the
     * whole file reports them. */
    self->misfits = status != INGOT_OK;
    if (status != INGOT_OK && scope->error != NULL &&
        !ingot_equal(scope->error->code, "invalid_seed")) {
        return status;
    }
    scope->error = NULL;
    self->header = self->settings.skip_given ? 0 : find_header(self);
    for (size_t i = self->header; i < self->rows.count; i++) {
        self->misfits += self->rows.items[i].width != self->rows.items[self->header].width;
    }
    return INGOT_OK;
}

static row_shape header_of(const reading *self)
{
    return self->rows.count > 0 ? self->rows.items[self->header] : (row_shape){0};
}

static ingot_status read_with(ingot_scope *scope, row_reader *rows, const csv_settings *settings,
                              char delimiter, reading *self)
{
    *self = (reading){.settings = *settings};
    self->settings.delimiter = delimiter;
    INGOT_TRY(sample(scope, rows, self));
    if (self->settings.padded || !header_of(self).padded) {
        return INGOT_OK;
    }
    self->settings.padded = true;
    return sample(scope, rows, self);
}

/* Above zero if `left` is the better reading, and zero if nothing tells them apart. */
static int compare(const reading *left, const reading *right)
{
    const row_shape left_header = header_of(left);
    const row_shape right_header = header_of(right);
    if ((left_header.width > 1) != (right_header.width > 1)) {
        return left_header.width > 1 ? 1 : -1;
    }
    if (left->misfits != right->misfits) {
        return left->misfits < right->misfits ? 1 : -1;
    }
    return (left_header.line < right_header.line) - (left_header.line > right_header.line);
}

/* Returns the header's line if a regular table follows some rows of one field, which may be its
 * title. */
static int64_t find_hidden_table(const reading *self)
{
    const row_shape *rows = self->rows.items;
    size_t header = 0;
    while (header < self->rows.count && rows[header].width == 1) {
        header++;
    }
    bool regular = header > 0 && header <= LONGEST_TITLE && header + 1 < self->rows.count;
    for (size_t i = header; regular && i < self->rows.count; i++) {
        regular = rows[i].width == rows[header].width;
    }
    return regular ? rows[header].line : 0;
}

static const char *spell(ingot_scope *scope, const reading *self)
{
    const char delimiter = self->settings.delimiter;
    return delimiter == '\t' ? "\"\\t\"" : ingot_format(scope, "\"%c\"", delimiter);
}

static ingot_status check_rival(ingot_scope *scope, const decoder *source, const reading *best,
                                const reading *rival)
{
    const row_shape header = header_of(best);
    const ingot_place place = decoder_place(source, header.line);
    if (header.width > 1 && best->misfits == 0 && compare(best, rival) == 0) {
        ingot_fail_at(scope, place, "ambiguous_seed", "the delimiter could be %s or %s",
                      spell(scope, best), spell(scope, rival));
        return ingot_hint(scope, "set csv_settings.delimiter");
    }
    if (header.width == 1 && find_hidden_table(rival) > 0) {
        ingot_fail_at(scope, place, "ambiguous_seed",
                      "this line could name the only column, or be a title above columns that "
                      "%s separates",
                      spell(scope, rival));
        return ingot_hint(scope,
                          "for a title, set csv_settings.skip_rows to %lld; for one column, set "
                          "csv_settings.delimiter to a character that the file does not hold",
                          (long long)find_hidden_table(rival) - 1);
    }
    return INGOT_OK;
}

/* A stated delimiter that splits nothing is a mistake if another one splits the header and rows. */
static ingot_status check_stated(ingot_scope *scope, const decoder *source, row_reader *rows,
                                 const reading *stated)
{
    for (const char *other = ",;\t|"; *other != '\0' && header_of(stated).width == 1; other++) {
        reading rival;
        INGOT_TRY(read_with(scope, rows, &stated->settings, *other, &rival));
        if (header_of(&rival).width > 1 && 2 * rival.misfits < rival.rows.count) {
            ingot_fail_at(scope, decoder_place(source, header_of(&rival).line), "ambiguous_seed",
                          "the delimiter %s leaves one column, where %s would give %zu",
                          spell(scope, stated), spell(scope, &rival), header_of(&rival).width);
            return ingot_hint(scope,
                              "set csv_settings.delimiter to %s; if the file does have one column, "
                              "put quotes around its name",
                              spell(scope, &rival));
        }
    }
    return INGOT_OK;
}

/* A spreadsheet pads a title with delimiters, which makes it look like a header that leaves columns
 * unnamed. The row under it would then be loaded as data. */
static ingot_status check_header(ingot_scope *scope, const decoder *source, const reading *self)
{
    const size_t below = self->rows.count - self->header;
    if (self->settings.skip_given || below < 2) {
        return INGOT_OK;
    }
    const row_shape *rows = self->rows.items + self->header;
    for (size_t i = 1; i < below && i <= LONGEST_TITLE; i++) {
        if (rows[i].width != rows[0].width || rows[i].filled <= rows[0].filled) {
            continue;
        }
        const bool is_sparse = 2 * rows[0].filled <= rows[i].filled && !rows[i].starts_with_data;
        if (!is_sparse && (i + 1 == below || rows[i].data > 0 || rows[i + 1].data == 0)) {
            break;
        }
        ingot_fail_at(scope, decoder_place(source, rows[0].line), "ambiguous_seed",
                      "this line could be a title, or a header that leaves columns unnamed");
        return ingot_hint(scope,
                          "for a title, set csv_settings.skip_rows to %lld; for a header, name "
                          "its columns, or set csv_settings.skip_rows to %lld",
                          (long long)rows[i].line - 1, (long long)rows[0].line - 1);
    }
    return INGOT_OK;
}

static ingot_status choose(ingot_scope *scope, const decoder *source, row_reader *rows,
                           const csv_settings *settings, reading *chosen)
{
    const char *delimiters = settings->decimal == ',' ? ";,\t|" : ",;\t|";
    const size_t count = strlen(delimiters);
    reading *readings = ingot_allocate(scope, count * sizeof *readings);
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        INGOT_TRY(read_with(scope, rows, settings, delimiters[i], &readings[i]));
        best = compare(&readings[i], &readings[best]) > 0 ? i : best;
    }
    for (size_t i = 0; i < count; i++) {
        if (i != best && delimiters[i] != settings->decimal) {
            INGOT_TRY(check_rival(scope, source, &readings[best], &readings[i]));
        }
    }
    *chosen = readings[best];
    return INGOT_OK;
}

/* Excel reads and writes a first line such as "sep=;". */
static ingot_status read_first_line(ingot_scope *scope, decoder *source, csv_settings *settings)
{
    text_line line;
    decoder_rewind(source);
    INGOT_TRY(decoder_next(source, &line));
    if (line.text == NULL || settings->skip_given) {
        return INGOT_OK;
    }
    if (text_starts_with(line.text, "```")) {
        ingot_fail_at(scope, decoder_place(source, 1), "invalid_seed",
                      "the file starts with a Markdown code fence");
        return ingot_hint(scope, "delete this line, and the one that closes it");
    }
    const size_t length = strlen("sep=");
    if (line.length == length + 1 && csv_field_is((csv_field){line.text, length}, "sep=")) {
        settings->skip_rows = 1;
        if (settings->delimiter == 0) {
            settings->delimiter = line.text[length];
        }
    }
    return INGOT_OK;
}

ingot_status dialect_sniff(ingot_scope *scope, decoder *source, row_reader *rows,
                           csv_settings *settings)
{
    INGOT_TRY(read_first_line(scope, source, settings));
    reading chosen = {0};
    if (settings->delimiter != 0) {
        INGOT_TRY(read_with(scope, rows, settings, settings->delimiter, &chosen));
        INGOT_TRY(check_stated(scope, source, rows, &chosen));
    } else {
        INGOT_TRY(choose(scope, source, rows, settings, &chosen));
    }
    INGOT_TRY(check_header(scope, source, &chosen));
    *settings = chosen.settings;
    if (chosen.header > 0) {
        settings->skip_rows = header_of(&chosen).line - 1;
    }
    return INGOT_OK;
}
