#include "seed/csv/sheet.h"

#include "base/text.h"
#include "seed/csv/dialect.h"
#include "seed/csv/heading.h"

static const char skip_hint[] =
    "if the header is further down, set csv_settings.skip_rows to the number of lines above it";

static ingot_place header_place(const sheet *self)
{
    return decoder_place(self->source, self->header_line);
}

static const csv_row *stated_header(const sheet *self)
{
    csv_row *header = INGOT_NEW(self->scope, csv_row);
    for (size_t i = 0; i < self->settings.names.count; i++) {
        const char *name = self->settings.names.items[i];
        INGOT_PUSH(self->scope, header->fields, (csv_field){name, name != NULL ? strlen(name) : 0});
    }
    return header;
}

static ingot_status read_header(sheet *self, const csv_row **header)
{
    INGOT_TRY(rows_restart(self->rows, &self->settings));
    INGOT_TRY(rows_next(self->rows, header));
    self->header_line = (*header)->line;
    self->row_width = 0;
    self->waiting = NULL;
    self->null_rows = 0;
    if ((*header)->fields.count == 0) {
        ingot_fail_at(self->scope, decoder_place(self->source, 0), "invalid_seed", "%s",
                      self->settings.skip_given && self->settings.skip_rows > 0
                          ? "nothing is left of the file after csv_settings.skip_rows"
                          : "the file is empty");
        return ingot_hint(self->scope, "it needs at least a line that names its columns");
    }
    if (self->settings.names.count > 0) {
        *header = stated_header(self);
        self->header_line = 0;
        INGOT_TRY(rows_restart(self->rows, &self->settings));
    }
    if ((*header)->fields.count == 1 && ingot_contains(&self->settings.na_values, "")) {
        rows_keep_blanks(self->rows);
    }
    return INGOT_OK;
}

static ingot_status fail_headless(const sheet *self, size_t width)
{
    ingot_buffer names = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < width; i++) {
        ingot_separate(&names, ", ");
        ingot_append_format(&names, "column%zu", i);
    }
    ingot_fail_at(self->scope, header_place(self), "ambiguous_seed",
                  "the first row holds values, not the names of columns");
    return ingot_hint(
        self->scope,
        "add a header, or set csv_settings.names, as in [%s]; if these are the names, "
        "set csv_settings.skip_rows to %lld",
        names.text, (long long)self->header_line - 1);
}

/* A column with no name is called after its position, and is left out unless it holds a value. */
static ingot_status read_names(sheet *self, const csv_row *header, ingot_names *names)
{
    ingot_scope *scope = self->scope;
    ingot_map *seen = ingot_new_map(scope);
    bool has_words = false;
    self->has_verbatim_names = true;
    for (size_t i = 0; i < header->fields.count; i++) {
        const csv_field field = csv_field_trim(header->fields.items[i]);
        const char *name = field.length > 0 ? ingot_copy_bytes(scope, field.text, field.length)
                                            : ingot_format(scope, "column%zu", i + 1);
        const char *key = text_lower(scope, name);
        if (ingot_map_get(scope, seen, key) != NULL) {
            ingot_fail_at(scope, header_place(self), "invalid_seed",
                          "the header names column \"%s\" twice", name);
            return ingot_hint(scope, "rename one; %s", skip_hint);
        }
        ingot_map_put(scope, seen, key, name);
        INGOT_PUSH(scope, *names, name);
        self->has_verbatim_names &=
            strlen(name) == header->fields.items[i].length && field.length > 0;
        if (field.length > 0) {
            self->first_named = self->least_width == 0 ? i : self->first_named;
            self->least_width = i + 1;
            has_words |= !dialect_is_data(field);
        }
    }
    if (self->least_width == 0 || (!has_words && !self->settings.skip_given)) {
        return fail_headless(self, names->count);
    }
    return INGOT_OK;
}

static ingot_status match_columns(sheet *self, const csv_row *header, const ingot_names *names)
{
    ingot_scope *scope = self->scope;
    csv_table *table = self->table;
    bool belongs = table->columns.count == 0;
    table->first_header = belongs ? header_place(self) : table->first_header;
    for (size_t i = 0; i < names->count; i++) {
        const bool is_named = csv_field_trim(header->fields.items[i]).length > 0;
        table_column *column = table_find(table, scope, names->items[i]);
        belongs |= column != NULL && is_named;
        column = column != NULL ? column : table_add(table, names->items[i], header_place(self));
        column->is_kept |= is_named;
        INGOT_PUSH(scope, self->columns, column);
    }
    if (!belongs) {
        ingot_fail_at(scope, header_place(self), "invalid_seed",
                      "the header shares no column with that of \"%s\"", table->first_header.file);
        return ingot_hint(scope, "give every file a header, or leave this one out of the `path`");
    }
    return INGOT_OK;
}

/* Fails if the header looks like a row of data, and otherwise goes back to the first row. */
static ingot_status require_header(sheet *self, const ingot_names *names)
{
    const csv_row *first = NULL;
    if (self->settings.skip_given) {
        return INGOT_OK;
    }
    INGOT_TRY(rows_next(self->rows, &first));
    return heading_is_data(names, first) ? fail_headless(self, names->count) : sheet_rewind(self);
}

ingot_status sheet_open(ingot_scope *scope, csv_table *table, const char *root, const char *file,
                        sheet *self)
{
    *self = (sheet){.scope = scope, .table = table, .settings = table->stated};
    INGOT_TRY(decoder_open(scope, root, file, self->settings.encoding, &self->source));
    self->rows = rows_new(scope, self->source);
    INGOT_TRY(dialect_sniff(scope, self->source, self->rows, &self->settings));
    table->evidence.between_commas |= self->settings.delimiter == ',';
    table->evidence.between_semicolons |= self->settings.delimiter == ';';

    const csv_row *header = NULL;
    ingot_names names = {0};
    INGOT_TRY(read_header(self, &header));
    INGOT_TRY(read_names(self, header, &names));
    self->values = ingot_allocate(scope, names.count * sizeof *self->values);
    INGOT_TRY(match_columns(self, header, &names));
    return require_header(self, &names);
}

ingot_status sheet_rewind(sheet *self)
{
    const csv_row *header = NULL;
    return read_header(self, &header);
}

static ingot_status fail_width(const sheet *self, int64_t line, size_t width)
{
    ingot_scope *scope = self->scope;
    const bool is_short = width < self->columns.count;
    ingot_fail_at(scope, decoder_place(self->source, line), "invalid_seed",
                  "the row has %s, but %s has %zu", text_plural(scope, (int64_t)width, "field"),
                  self->header_line == 0 ? "csv_settings.names"
                                         : ingot_format(scope, "the header on line %lld",
                                                        (long long)self->header_line),
                  self->columns.count);
    const char *remedy = is_short ? "give the row a field for each column, even an empty one"
                                  : "put quotes around a value that holds the delimiter";
    if (line > self->first_line) {
        return ingot_hint(scope, "%s", remedy);
    }
    return ingot_hint(
        scope, "%s; if the delimiter is not \"%s\", set csv_settings.delimiter; %s", remedy,
        self->settings.delimiter == '\t' ? "\\t"
                                         : ingot_copy_bytes(scope, &self->settings.delimiter, 1),
        skip_hint);
}

/* Rows may end in more or fewer delimiters than the header only if all of them do. In just one row,
 * an extra delimiter is a mistake that has shifted the values. */
static ingot_status check_width(sheet *self, const csv_row *row)
{
    const size_t width = row->fields.count;
    if (self->row_width == 0) {
        self->row_width = width;
        self->first_line = row->line;
    }
    if (width == self->row_width && width >= self->least_width) {
        return INGOT_OK;
    }
    return width == self->columns.count ? fail_width(self, self->first_line, self->row_width)
                                        : fail_width(self, row->line, width);
}

static bool stands_for_null(const sheet *self, csv_field field)
{
    const ingot_names *texts = &self->settings.na_values;
    field = self->settings.padded && self->settings.keeps_spaces && texts->count > 0
                ? csv_field_trim(field)
                : field;
    for (size_t i = 0; i < texts->count && field.text != NULL; i++) {
        if (texts->items[i] != NULL && strlen(texts->items[i]) == field.length &&
            memcmp(texts->items[i], field.text, field.length) == 0) {
            return true;
        }
    }
    return field.length == 0 && self->settings.empty_is_null;
}

/* In a file of one column, a blank line may be a gap, but it is also how most programs write a
 * NULL. */
static ingot_status fail_blank(const sheet *self, int64_t line)
{
    ingot_fail_at(self->scope, decoder_place(self->source, line - 1), "ambiguous_seed",
                  "this blank line could be a NULL in the file's only column");
    return ingot_hint(self->scope,
                      "delete it; if it is a NULL, list \"\" in csv_settings.na_values");
}

/* Spreadsheets leave rows of bare delimiters at the end of a file. Anywhere else, such a row is
 * NULLs if a program wrote it, but may be a gap if a person did. */
static ingot_status count_null_rows(sheet *self, const csv_row *row)
{
    const empty_rows stated = self->settings.empty_rows;
    const bool is_doubtful = stated == EMPTY_ROWS_UNSTATED && row->fields.count > 0;
    self->null_rows = stated == EMPTY_ROWS_KEEP || is_doubtful ? row->empty_rows : 0;
    if (self->null_rows == 0 || !is_doubtful || self->settings.is_source) {
        return INGOT_OK;
    }
    ingot_fail_at(self->scope, decoder_place(self->source, row->empty_line), "ambiguous_seed",
                  "this row of nothing but delimiters could be a gap, or a row of NULLs");
    return ingot_hint(self->scope, "set csv_settings.empty_rows to skip for a gap, or to keep");
}

static ingot_status read_row(sheet *self)
{
    INGOT_TRY(rows_next(self->rows, &self->waiting));
    const csv_row *row = self->waiting;
    if (row->follows_blank && row->fields.count > 0 && self->columns.count == 1) {
        return fail_blank(self, row->line);
    }
    return count_null_rows(self, row);
}

ingot_status sheet_next(sheet *self, int64_t *line)
{
    INGOT_TRY(self->waiting == NULL ? read_row(self) : INGOT_OK);
    const csv_row *row = self->waiting;
    if (self->null_rows > 0) {
        self->null_rows--;
        *line = row->empty_line;
        memset(self->values, 0, self->columns.count * sizeof *self->values);
        return INGOT_OK;
    }
    self->waiting = NULL;
    *line = row->fields.count > 0 ? row->line : 0;
    if (*line == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(check_width(self, row));
    size_t length = 0;
    for (size_t i = 0; i < row->fields.count; i++) {
        const csv_field field = row->fields.items[i];
        length += field.length;
        if (i < self->columns.count) {
            self->values[i] = stands_for_null(self, field) ? (csv_field){0} : field;
        } else if (csv_field_trim(field).length > 0) {
            return fail_width(self, row->line, row->fields.count);
        }
    }
    self->has_quoted_blanks |= length == 0;
    return INGOT_OK;
}

ingot_status sheet_next_kept(sheet *self, csv_field *row, int64_t *line)
{
    INGOT_TRY(sheet_next(self, line));
    memset(row, 0, self->table->kept.count * sizeof *row);
    for (size_t i = 0; i < self->columns.count; i++) {
        if (self->columns.items[i]->is_kept) {
            row[self->columns.items[i]->index] = self->values[i];
        }
    }
    return INGOT_OK;
}

static seed_column *judge_of(const sheet *self, size_t field)
{
    return self->columns.items[field]->typing;
}

/* The row's first field, but for the empty columns that a spreadsheet may have on its left. */
static size_t find_label(const sheet *self)
{
    size_t label = 0;
    while (label < self->first_named && self->values[label].text == NULL) {
        label++;
    }
    return label;
}

static bool has_label_for_sums(const sheet *self)
{
    const csv_field first = self->values[find_label(self)];
    return first.length > 0 && first.text[0] > '9' &&
           (csv_field_is(first, "total") || csv_field_is(first, "totals") ||
            csv_field_is(first, "grand total") || csv_field_is(first, "sum"));
}

/* Whether there is something to add up, or else the label would turn a column into text. */
static bool could_hold_sums(const sheet *self)
{
    const size_t label = find_label(self);
    bool has_numbers = seed_column_is_typed(judge_of(self, label));
    for (size_t i = label + 1; i < self->columns.count; i++) {
        has_numbers |= seed_column_is_numeric(judge_of(self, i));
    }
    return has_numbers && !seed_column_is_declared(judge_of(self, label));
}

static ingot_status observe(const sheet *self, const csv_field *values, int64_t line)
{
    const ingot_place place = decoder_place(self->source, line);
    for (size_t i = 0; i < self->columns.count; i++) {
        table_column *column = self->columns.items[i];
        if (values[i].text != NULL) {
            column->is_kept = column->is_kept || csv_field_trim(values[i]).length > 0;
            INGOT_TRY(seed_column_observe(column->typing, values[i], place));
        }
    }
    return INGOT_OK;
}

/* Returns a copy of the row if it may hold the columns' units: it has an empty field, and then no
 * number or date. */
static const csv_field *set_aside_units(const sheet *self)
{
    const size_t width = self->columns.count;
    bool plausible = self->values[find_label(self)].text == NULL;
    for (size_t i = 0; i < width && plausible; i++) {
        plausible = !dialect_is_data(self->values[i]);
    }
    csv_field *copy = plausible ? ingot_allocate(self->scope, width * sizeof *copy) : NULL;
    for (size_t i = 0; i < width && plausible; i++) {
        const csv_field field = self->values[i];
        if (field.text != NULL) {
            copy[i] =
                (csv_field){ingot_copy_bytes(self->scope, field.text, field.length), field.length};
        }
    }
    return copy;
}

/* The row does hold units if it alone would turn each column that it fills into text. */
static ingot_status judge_units(const sheet *self, const csv_field *units)
{
    size_t filled = 0;
    size_t typed = 0;
    for (size_t i = 0; i < self->columns.count; i++) {
        filled += units[i].text != NULL;
        typed += units[i].text != NULL && seed_column_is_typed(judge_of(self, i));
    }
    INGOT_TRY(observe(self, units, self->first_line));
    for (size_t i = 0; i < self->columns.count; i++) {
        typed -= units[i].text != NULL && typed > 0 && seed_column_is_typed(judge_of(self, i));
    }
    if (filled == 0 || typed < filled) {
        return INGOT_OK;
    }
    ingot_fail_at(self->scope, decoder_place(self->source, self->first_line), "ambiguous_seed",
                  "the row under the header looks like units, not data");
    return ingot_hint(self->scope,
                      "delete it; to load it, declare the columns that it fills as TEXT");
}

ingot_status sheet_observe(sheet *self)
{
    ingot_place total = INGOT_NOWHERE;
    int64_t line = 0;
    INGOT_TRY(sheet_next(self, &line));
    const csv_field *units = line != 0 ? set_aside_units(self) : NULL;
    INGOT_TRY(units != NULL ? sheet_next(self, &line) : INGOT_OK);
    /* A label that recurs is a value like any other. */
    for (size_t labels = 0; line != 0;) {
        const bool is_total = has_label_for_sums(self) && labels++ == 0 && could_hold_sums(self);
        total = is_total ? decoder_place(self->source, line) : INGOT_NOWHERE;
        INGOT_TRY(observe(self, self->values, line));
        INGOT_TRY(sheet_next(self, &line));
    }
    if (total.file != NULL) {
        ingot_fail_at(self->scope, total, "ambiguous_seed", "the last row looks like a total");
        return ingot_hint(self->scope, "delete it; to load it, declare the first column as TEXT");
    }
    return units != NULL ? judge_units(self, units) : INGOT_OK;
}
