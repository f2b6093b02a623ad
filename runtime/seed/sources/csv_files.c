/* The CSV files of a source, as sheets of one table. */
#include "seed/csv/sheet.h"
#include "seed/sources/copy.h"

typedef struct csv_files {
    file_analysis *analysis;
    csv_table *table;
    bool has_begun;
    csv_settings dialect;        /* of the first file */
    row_conventions conventions; /* of them all */
    bool needs_copy;
    bool has_verbatim_names;
    ingot_place padded; /* the header of a file that has a space after each delimiter */

    row_copy *copy;
    ingot_buffer spelled;
} csv_files;

/* Whether the file is RFC 4180 in UTF-8, and has all the table's columns in their order. */
static bool is_plain(const sheet *file, row_conventions conventions)
{
    const csv_table *table = file->table;
    const size_t width = file->columns.count;
    bool plain = decoder_is_utf8(file->source) && file->header_line == 1 &&
                 !conventions.is_irregular && !file->settings.padded &&
                 strchr(",;\t|", file->settings.delimiter) != NULL &&
                 (file->row_width == 0 || file->row_width == width) &&
                 (width > 1 || !conventions.has_empty_lines) && width == table->columns.count;
    for (size_t i = 0; i < width && plain; i++) {
        /* A reader may take the first line break that it meets for the file's line end. */
        plain = file->columns.items[i] == table->columns.items[i] &&
                strpbrk(file->columns.items[i]->name, "\r\n") == NULL;
    }
    return plain;
}

static ingot_status observe_file(void *argument, ingot_scope *scope, const char *path)
{
    csv_files *self = argument;
    const size_t width = self->table->columns.count;
    sheet file;
    INGOT_TRY(sheet_open(scope, self->table, self->analysis->given->root, path, &file));
    INGOT_TRY(sheet_observe(&file));

    const row_conventions conventions = rows_conventions(file.rows);
    row_conventions *all = &self->conventions;
    all->has_line_feeds |= conventions.has_line_feeds;
    all->has_return_pairs |= conventions.has_return_pairs;
    all->has_inner_breaks |= conventions.has_inner_breaks;
    all->longest_row =
        conventions.longest_row > all->longest_row ? conventions.longest_row : all->longest_row;
    self->dialect = self->has_begun ? self->dialect : file.settings;
    self->needs_copy |= !is_plain(&file, conventions) ||
                        (self->has_begun && width != self->table->columns.count) ||
                        file.settings.delimiter != self->dialect.delimiter ||
                        (all->has_line_feeds && all->has_return_pairs);
    if (file.settings.padded) {
        self->padded = (ingot_place){.file = path, .line = (int)file.header_line};
    }
    self->has_verbatim_names &= file.has_verbatim_names;
    self->needs_copy |= file.has_quoted_blanks;
    self->has_begun = true;
    return INGOT_OK;
}

/* Every value has quotes, so that only NULL is empty. */
static void append_quoted(ingot_buffer *out, const char *text, size_t length)
{
    const char *const end = text + length;
    ingot_append_bytes(out, "\"", 1);
    for (const char *quote = NULL; (quote = memchr(text, '"', (size_t)(end - text))) != NULL;) {
        ingot_append_bytes(out, text, (size_t)(quote + 1 - text));
        ingot_append_bytes(out, "\"", 1);
        text = quote + 1;
    }
    ingot_append_bytes(out, text, (size_t)(end - text));
    ingot_append_bytes(out, "\"", 1);
}

/* A row always ends in the field for its file, so that not even a row of one NULL is blank. */
static ingot_status copy_row(csv_files *self, const csv_field *row, const char *path)
{
    ingot_buffer *out = &self->copy->text;
    for (size_t i = 0; i < self->table->kept.count; i++) {
        self->spelled.length = 0;
        if (seed_column_spell(self->table->kept.items[i]->typing, row[i], &self->spelled)) {
            append_quoted(out, self->spelled.text, self->spelled.length);
        }
        ingot_append_bytes(out, ",", 1);
    }
    if (self->copy->names_files) {
        append_quoted(out, path, strlen(path));
    }
    return copy_end_row(self->copy);
}

static ingot_status copy_file(void *argument, ingot_scope *scope, const char *path)
{
    csv_files *self = argument;
    csv_field *row = ingot_allocate(scope, self->table->kept.count * sizeof *row);
    sheet file;
    INGOT_TRY(sheet_open(scope, self->table, self->analysis->given->root, path, &file));
    for (int64_t line = 0;;) {
        INGOT_TRY(sheet_next_kept(&file, row, &line));
        if (line == 0) {
            return INGOT_OK;
        }
        INGOT_TRY(copy_row(self, row, path));
    }
}

static ingot_status copy_files(csv_files *self)
{
    INGOT_TRY(copy_open(self->analysis, &self->copy));
    for (size_t i = 0; i < self->table->kept.count; i++) {
        ingot_append_format(&self->copy->text, "%zu,", i + 1);
    }
    ingot_append(&self->copy->text, INGOT_FILE_COLUMN);
    INGOT_TRY(copy_end_row(self->copy));
    INGOT_TRY(file_analysis_visit_files(self->analysis, copy_file, self));
    self->dialect = (csv_settings){.delimiter = ',', .quote = '"'};
    return copy_finish(self->copy);
}

static ingot_value *describe_column(const csv_files *self, size_t index)
{
    ingot_scope *scope = self->analysis->scope;
    const seed_column *typing = self->table->kept.items[index]->typing;
    const ingot_column *column = self->table->settled.items[index];
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", column->name);
    ingot_put_text(scope, entry, "type", seed_column_is_checked(typing) ? column->type : NULL);
    file_analysis_put_flag(self->analysis, entry, "declared", seed_column_is_declared(typing));

    ingot_value *nulls = ingot_new_names(scope, &self->table->stated.na_values);
    if (seed_column_has_empty_nulls(typing) && !self->table->stated.empty_is_null) {
        INGOT_PUSH(scope, nulls->items, ingot_new_text(scope, ""));
    }
    ingot_put(scope, entry, "nulls", self->needs_copy ? NULL : nulls);
    return entry;
}

static void describe(const csv_files *self)
{
    const file_analysis *analysis = self->analysis;
    ingot_scope *scope = analysis->scope;
    ingot_value *layout = analysis->layout;
    ingot_value *columns = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < self->table->kept.count; i++) {
        INGOT_PUSH(scope, columns->items, describe_column(self, i));
    }
    ingot_put(scope, layout, "columns", columns);
    ingot_put_text(scope, layout, "delimiter",
                   ingot_copy_bytes(scope, &self->dialect.delimiter, 1));
    ingot_put_text(scope, layout, "quote", ingot_copy_bytes(scope, &self->dialect.quote, 1));
    file_analysis_put_flag(analysis, layout, "quoted_nulls",
                           self->table->stated.empty_is_null && !self->needs_copy);
    file_analysis_put_flag(analysis, layout, "has_breaks", self->conventions.has_inner_breaks);
    file_analysis_put_flag(analysis, layout, "by_name",
                           self->has_verbatim_names && !self->needs_copy);
}

static void explain_spaces(const csv_files *self)
{
    ingot_scope *scope = self->analysis->scope;
    for (size_t i = 1; i < self->table->kept.count; i++) {
        const table_column *column = self->table->kept.items[i];
        if (seed_column_keeps_spaces(column->typing)) {
            ingot_fail_at(scope, self->padded, "source_keeps_spaces",
                          "column \"%s\" keeps the space after each delimiter", column->name);
            ingot_hint(scope, "set csv_settings.skip_initial_space to true, or to false");
            diagnostics_warn(self->analysis->remarks, scope);
        }
    }
}

ingot_status csv_files_analyse(file_analysis *self)
{
    ingot_scope *scope = self->scope;
    const ingot_value *settings = ingot_get(self->given->source, "csv_settings");
    csv_table *table =
        table_new(scope, csv_settings_from(scope, settings, true), self->given->declared);
    csv_files files = {self, table, .has_verbatim_names = true, .spelled = ingot_new_buffer(scope)};
    INGOT_TRY(file_analysis_visit_files(self, observe_file, &files));
    INGOT_TRY(table_settle(table));
    *self->remarks = table->remarks;
    if (files.padded.file != NULL && ingot_get(settings, "skip_initial_space") == NULL) {
        explain_spaces(&files);
    }

    files.needs_copy |=
        table->kept.count < table->columns.count || file_analysis_has_odd_packing(self);
    for (size_t i = 0; i < table->kept.count; i++) {
        files.needs_copy |= !seed_column_is_standard(table->kept.items[i]->typing);
    }
    ingot_put(scope, self->layout, "longest_row",
              ingot_new_integer(scope, (int64_t)files.conventions.longest_row));
    INGOT_TRY(files.needs_copy ? copy_files(&files) : INGOT_OK);
    describe(&files);
    return INGOT_OK;
}
