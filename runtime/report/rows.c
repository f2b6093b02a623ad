#include "report/rows.h"

typedef struct table {
    const terminal *stream;
    const ingot_rows *rows;
    size_t indent;
    size_t cell_limit;
    size_t *widths;
} table;

static bool is_number(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_INTEGER || column->family == INGOT_FAMILY_FLOAT ||
           column->family == INGOT_FAMILY_DECIMAL;
}

/* Line 0 of a table is its heading. */
static const char *cell_at(const table *self, size_t line, size_t column)
{
    return line == 0 ? self->rows->columns.items[column]->name
                     : ingot_cell(self->rows, line - 1, column);
}

static const char *shown(const table *self, ingot_scope *scope, const char *cell)
{
    if (cell == NULL) {
        return "NULL";
    }
    return terminal_cut(scope, terminal_clean_line(scope, cell), self->cell_limit);
}

static void append_line(const table *self, ingot_buffer *output, size_t line)
{
    const ingot_columns *columns = &self->rows->columns;
    terminal_pad(output, 0, self->indent);
    for (size_t i = 0; i < columns->count; i++) {
        const char *cell = cell_at(self, line, i);
        const char *text = shown(self, output->scope, cell);
        const size_t width = terminal_width(text);
        const style look = line == 0 ? STYLE_STRONG : cell == NULL ? STYLE_FAINT : STYLE_PLAIN;
        const bool right = is_number(columns->items[i]);
        const bool last = i + 1 == columns->count;
        terminal_pad(output, width, right ? self->widths[i] : 0);
        terminal_append(self->stream, output, look, text);
        terminal_pad(output, width, right || last ? 0 : self->widths[i]);
        ingot_append(output, last ? "\n" : "  ");
    }
}

static void append_rule(const table *self, ingot_buffer *output)
{
    ingot_buffer rule = ingot_new_buffer(output->scope);
    for (size_t i = 0; i < self->rows->columns.count; i++) {
        ingot_separate(&rule, "  ");
        for (size_t cell = 0; cell < self->widths[i]; cell++) {
            ingot_append(&rule, "-");
        }
    }
    terminal_append_lines(self->stream, output, STYLE_FAINT, self->indent, rule.text);
}

void rows_append_table(const terminal *stream, ingot_buffer *output, const ingot_rows *rows,
                       size_t indent, size_t cell_limit)
{
    if (rows->columns.count == 0) {
        return;
    }
    size_t *widths = ingot_allocate(output->scope, rows->columns.count * sizeof *widths);
    const table self = {stream, rows, indent, cell_limit, widths};
    for (size_t line = 0; line <= rows->count; line++) {
        for (size_t i = 0; i < rows->columns.count; i++) {
            const size_t width =
                terminal_width(shown(&self, output->scope, cell_at(&self, line, i)));
            widths[i] = width > widths[i] ? width : widths[i];
        }
    }
    append_line(&self, output, 0);
    append_rule(&self, output);
    for (size_t line = 1; line <= rows->count; line++) {
        append_line(&self, output, line);
    }
}

static void append_field(ingot_buffer *output, size_t column, const char *text)
{
    ingot_append(output, column > 0 ? "," : "");
    if (text == NULL) {
        return;
    }
    if (*text != '\0' && strpbrk(text, ",\"\r\n") == NULL) {
        ingot_append(output, text);
    } else {
        /* CSV quotes a field as SQL quotes a name. */
        ingot_append_sql(output, "%I", text);
    }
}

void rows_append_csv_header(ingot_buffer *output, const ingot_rows *rows)
{
    for (size_t i = 0; i < rows->columns.count; i++) {
        append_field(output, i, rows->columns.items[i]->name);
    }
    ingot_append(output, "\n");
}

void rows_append_csv(ingot_buffer *output, const ingot_rows *rows, size_t row)
{
    for (size_t i = 0; i < rows->columns.count; i++) {
        append_field(output, i, ingot_cell(rows, row, i));
    }
    ingot_append(output, "\n");
}

static ingot_value *typed_value(ingot_scope *scope, const ingot_column *column, const char *cell)
{
    cell = ingot_redact(scope, cell);
    if (cell != NULL && column->family == INGOT_FAMILY_BOOLEAN) {
        return ingot_new_boolean(scope, *cell == 't');
    }
    /* A value that JSON cannot write as a number, such as NaN, stays text. */
    if (cell != NULL && (is_number(column) || column->family == INGOT_FAMILY_JSON)) {
        ingot_error *before = scope->error;
        ingot_value *parsed = NULL;
        if (ingot_from_json(scope, cell, &parsed) == INGOT_OK) {
            return parsed;
        }
        scope->error = before;
    }
    return ingot_new_text(scope, cell);
}

ingot_value *rows_to_mapping(ingot_scope *scope, const ingot_rows *rows, size_t row)
{
    ingot_value *mapping = ingot_new_value(scope, INGOT_MAPPING);
    ingot_map *taken = ingot_new_map(scope);
    for (size_t i = 0; i < rows->columns.count; i++) {
        const ingot_column *column = rows->columns.items[i];
        ingot_value *value = typed_value(scope, column, ingot_cell(rows, row, i));
        /* An engine may name a column after its expression, which may hold a secret. */
        value->key = strchr(column->name, '\'') != NULL || strchr(column->name, '(') != NULL
                         ? ingot_redact(scope, column->name)
                         : column->name;
        /* A query may repeat a name, and readers of JSON would keep only one of the two. */
        while (ingot_map_get(scope, taken, value->key) != NULL) {
            value->key = ingot_format(scope, "%s_%zu", value->key, i + 1);
        }
        ingot_map_put(scope, taken, value->key, value);
        INGOT_PUSH(scope, mapping->items, value);
    }
    return mapping;
}
