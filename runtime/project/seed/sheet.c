#include "project/seed/sheet.h"

#include "base/signals.h"
#include "base/text.h"
#include "project/seed/dialect.h"

enum { ROWS_BETWEEN_LOOKS = 4096 }; /* at whether the run was interrupted */

static const char skip_hint[] =
    "if the header is further down, set csv_settings.skip_rows to the number of lines above it";

static ingot_place header_place(const sheet *self)
{
    return decoder_place(self->source, self->header_line);
}

static ingot_status read_header(sheet *self, const csv_row **header)
{
    INGOT_TRY(rows_restart(self->rows, &self->settings));
    INGOT_TRY(rows_next(self->rows, header));
    self->header_line = (*header)->line;
    self->row_width = 0;
    if ((*header)->fields.count == 0) {
        ingot_fail_at(self->scope, decoder_place(self->source, 0), "invalid_seed", "%s",
                      self->settings.skip_given && self->settings.skip_rows > 0
                          ? "nothing is left of the file after csv_settings.skip_rows"
                          : "the file is empty");
        return ingot_hint(self->scope, "a seed needs at least a line that names its columns");
    }
    return INGOT_OK;
}

static ingot_status read_names(sheet *self, ingot_names *names)
{
    ingot_scope *scope = self->scope;
    const csv_row *header = NULL;
    INGOT_TRY(read_header(self, &header));
    ingot_map *seen = ingot_new_map(scope);
    bool has_words = false;
    for (size_t i = 0; i < header->fields.count; i++) {
        const csv_field field = csv_field_trim(header->fields.items[i]);
        INGOT_PUSH(scope, self->named, field.length > 0);
        if (field.length == 0) {
            continue;
        }
        const char *name = ingot_copy_bytes(scope, field.text, field.length);
        const char *key = text_lower(scope, name);
        if (ingot_map_get(scope, seen, key) != NULL) {
            ingot_fail_at(scope, header_place(self), "invalid_seed",
                          "the header names column \"%s\" twice", name);
            return ingot_hint(scope, "rename one; %s", skip_hint);
        }
        ingot_map_put(scope, seen, key, name);
        INGOT_PUSH(scope, *names, name);
        self->least_width = i + 1;
        has_words |= !dialect_is_data(field);
    }
    if (names->count == 0 || (!has_words && !self->settings.skip_given)) {
        ingot_fail_at(scope, header_place(self), "ambiguous_seed",
                      "the first row holds values, not the names of columns");
        return ingot_hint(scope, "add a header; if these are the names, set csv_settings.skip_rows "
                                 "to the number of lines above them, even if that is 0");
    }
    return INGOT_OK;
}

/* No two names of a header differ in letter case alone, so case can be ignored. */
static ingot_status match_declared(const sheet *self, const ingot_names *names,
                                   const ingot_columns *declared, const ingot_column **matches)
{
    ingot_scope *scope = self->scope;
    ingot_map *slots = ingot_new_map(scope);
    for (size_t i = 0; i < names->count; i++) {
        ingot_map_put(scope, slots, text_lower(scope, names->items[i]), &matches[i]);
    }
    for (size_t i = 0; declared != NULL && i < declared->count; i++) {
        const ingot_column *column = declared->items[i];
        const ingot_column **slot = ingot_map_get(scope, slots, text_lower(scope, column->name));
        if (slot == NULL) {
            ingot_fail_at(scope, column->place.file != NULL ? column->place : header_place(self),
                          "unknown_column", "declared column \"%s\" is not in the header of \"%s\"",
                          column->name, header_place(self).file);
            return ingot_suggest(scope, column->name, names);
        }
        *slot = column;
    }
    return INGOT_OK;
}

static ingot_status make_columns(sheet *self, const ingot_columns *declared)
{
    ingot_scope *scope = self->scope;
    ingot_names names = {0};
    INGOT_TRY(read_names(self, &names));
    const ingot_column **matches = ingot_allocate(scope, names.count * sizeof(ingot_column *));
    INGOT_TRY(match_declared(self, &names, declared, matches));
    for (size_t i = 0; i < names.count; i++) {
        const ingot_column *unsettled =
            matches[i] != NULL ? matches[i]
                               : INGOT_MAKE(scope, ingot_column, .place = header_place(self));
        INGOT_PUSH(scope, self->columns,
                   seed_column_new(scope, names.items[i], unsettled, &self->settings));
    }
    self->values = ingot_allocate(scope, names.count * sizeof *self->values);
    return INGOT_OK;
}

static ingot_status fail_width(const sheet *self, int64_t line, size_t width)
{
    ingot_scope *scope = self->scope;
    const bool is_short = width < self->named.count;
    ingot_fail_at(scope, decoder_place(self->source, line), "invalid_seed",
                  "the row has %s, but the header on line %lld has %zu",
                  text_plural(scope, (int64_t)width, "field"), (long long)self->header_line,
                  self->named.count);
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

/* Rows may end in more or fewer delimiters than the header only if all of them do: in a single row,
 * an extra one is a stray that has shifted the values. */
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
    return width == self->named.count ? fail_width(self, self->first_line, self->row_width)
                                      : fail_width(self, row->line, width);
}

static bool stands_for_null(const sheet *self, csv_field field)
{
    const ingot_names *texts = &self->settings.na_values;
    for (size_t i = 0; i < texts->count && field.text != NULL; i++) {
        if (texts->items[i] != NULL && strlen(texts->items[i]) == field.length &&
            memcmp(texts->items[i], field.text, field.length) == 0) {
            return true;
        }
    }
    return false;
}

ingot_status sheet_next(sheet *self, int64_t *line)
{
    const csv_row *row = NULL;
    INGOT_TRY(rows_next(self->rows, &row));
    *line = row->fields.count > 0 ? row->line : 0;
    if (*line == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(check_width(self, row));
    csv_field *value = self->values;
    for (size_t i = 0; i < row->fields.count; i++) {
        const csv_field field = row->fields.items[i];
        if (i < self->named.count && self->named.items[i]) {
            *value++ = stands_for_null(self, field) ? (csv_field){0} : field;
        } else if (csv_field_trim(field).length == 0) {
            continue;
        } else if (i >= self->named.count) {
            return fail_width(self, row->line, row->fields.count);
        } else {
            ingot_fail_at(self->scope, header_place(self), "invalid_seed",
                          "column %zu has no name, but holds a value on line %lld", i + 1,
                          (long long)row->line);
            return ingot_hint(self->scope, "name it; %s", skip_hint);
        }
    }
    return INGOT_OK;
}

static bool has_label_for_sums(const sheet *self)
{
    const csv_field first = self->values[0];
    return csv_field_is(first, "total") || csv_field_is(first, "totals") ||
           csv_field_is(first, "grand total") || csv_field_is(first, "sum");
}

/* Whether there is something to add up, or else the label would turn a column into text. */
static bool could_hold_sums(const sheet *self)
{
    bool has_numbers = seed_column_is_typed(self->columns.items[0]);
    for (size_t i = 1; i < self->columns.count; i++) {
        has_numbers |= seed_column_is_numeric(self->columns.items[i]);
    }
    return has_numbers && !seed_column_is_declared(self->columns.items[0]);
}

static ingot_status observe(const sheet *self, const csv_field *values, int64_t line)
{
    const ingot_place place = decoder_place(self->source, line);
    for (size_t i = 0; i < self->columns.count; i++) {
        if (values[i].text != NULL) {
            INGOT_TRY(seed_column_observe(self->columns.items[i], values[i], place));
        }
    }
    return INGOT_OK;
}

/* A copy of the row if it could give the columns' units: a gap, and then no number or date. */
static const csv_field *set_aside_units(const sheet *self)
{
    const size_t width = self->columns.count;
    bool plausible = self->values[0].text == NULL;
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

/* It does give units if it alone would turn each column that it fills into text. */
static ingot_status judge_units(const sheet *self, const csv_field *units)
{
    size_t filled = 0;
    size_t typed = 0;
    for (size_t i = 0; i < self->columns.count; i++) {
        filled += units[i].text != NULL;
        typed += units[i].text != NULL && seed_column_is_typed(self->columns.items[i]);
    }
    INGOT_TRY(observe(self, units, self->first_line));
    for (size_t i = 0; i < self->columns.count; i++) {
        typed -= units[i].text != NULL && typed > 0 && seed_column_is_typed(self->columns.items[i]);
    }
    if (filled == 0 || typed < filled) {
        return INGOT_OK;
    }
    ingot_fail_at(self->scope, decoder_place(self->source, self->first_line), "ambiguous_seed",
                  "the row under the header looks like units, not data");
    return ingot_hint(self->scope,
                      "delete it; to load it, declare the columns that it fills as TEXT");
}

static ingot_status observe_rows(sheet *self)
{
    ingot_place total = INGOT_NOWHERE;
    int64_t line = 0;
    INGOT_TRY(sheet_next(self, &line));
    const csv_field *units = line != 0 ? set_aside_units(self) : NULL;
    INGOT_TRY(units != NULL ? sheet_next(self, &line) : INGOT_OK);
    /* A label that recurs is a value like any other. */
    for (size_t rows = 1, labels = 0; line != 0; rows++) {
        const bool is_total = has_label_for_sums(self) && labels++ == 0 && could_hold_sums(self);
        total = is_total ? decoder_place(self->source, line) : INGOT_NOWHERE;
        if (rows % ROWS_BETWEEN_LOOKS == 0 && signals_interrupt() != 0) {
            ingot_fail(self->scope, "cancelled", "the run was cancelled");
            return INGOT_CANCELLED;
        }
        INGOT_TRY(observe(self, self->values, line));
        INGOT_TRY(sheet_next(self, &line));
    }
    if (total.file != NULL) {
        ingot_fail_at(self->scope, total, "ambiguous_seed", "the last row looks like a total");
        return ingot_hint(self->scope, "delete it; to load it, declare the first column as TEXT");
    }
    return units != NULL ? judge_units(self, units) : INGOT_OK;
}

static ingot_status survey(sheet *self, const ingot_columns *declared)
{
    INGOT_TRY(dialect_sniff(self->scope, self->source, self->rows, &self->settings));
    INGOT_TRY(make_columns(self, declared));
    INGOT_TRY(observe_rows(self));
    char mark = 0;
    for (size_t i = 0; i < self->columns.count && mark != ','; i++) {
        const char proven = seed_column_proven_mark(self->columns.items[i]);
        mark = (char)(proven != 0 ? proven : mark);
    }
    for (size_t i = 0; i < self->columns.count; i++) {
        const ingot_column *settled = NULL;
        INGOT_TRY(seed_column_settle(self->columns.items[i], mark, &settled));
        seed_column_explain(self->columns.items[i], &self->remarks);
        INGOT_PUSH(self->scope, self->settled, settled);
    }
    const csv_row *header = NULL;
    return read_header(self, &header);
}

ingot_status sheet_open(ingot_scope *scope, const char *root, const char *file,
                        const csv_settings *settings, const ingot_columns *declared, sheet *self)
{
    decoder *source = NULL;
    INGOT_TRY(decoder_open(scope, root, file, settings->encoding, &source));
    row_reader *rows = rows_new(scope, source);
    ingot_status status = INGOT_OK;
    do {
        *self = (sheet){.scope = scope, .settings = *settings, .source = source, .rows = rows};
        status = survey(self, declared);
    } while (status != INGOT_OK && decoder_fall_back(source));
    return status;
}
