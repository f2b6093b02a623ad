#include "report/console.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/scope.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/value.h"
#include "report/excerpt.h"
#include "report/rows.h"

/* Rows are written in pieces, so that their text is never all in memory. */
enum { ROWS_A_WRITE = 1024 };

struct console {
    ingot_scope *scope;
    terminal *output;
    terminal *errors;
    bool json;
    bool quiet;
    bool verbose;
    excerpts *excerpts;  /* NULL until the root is known */
    size_t status_lines; /* on the screen now */
};

static void restore_output(void *argument)
{
    const console *self = argument;
    fflush(stdout);
    dup2(self->output->descriptor, STDOUT_FILENO);
    close(self->output->descriptor);
}

/* Keeps the real standard output for the console. Whatever else writes to it reaches standard
 * error. */
static void reserve_output(console *self)
{
    const int reserved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (reserved >= 0) {
        fflush(stdout);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        self->output->descriptor = reserved;
        ingot_on_close(self->scope, restore_output, self);
    }
}

console *console_open(ingot_scope *scope, const ingot_value *arguments)
{
    const bool may_colour = !ingot_get_boolean(arguments, "no_color", false);
    console *self = INGOT_NEW(scope, console);
    *self = (console){
        .scope = scope,
        .output = terminal_open(scope, STDOUT_FILENO, may_colour),
        .errors = terminal_open(scope, STDERR_FILENO, may_colour),
        .json = ingot_get_boolean(arguments, "json", false),
        .quiet = ingot_get_boolean(arguments, "quiet", false),
        .verbose = ingot_get_boolean(arguments, "verbose", false),
    };
    if (self->json) {
        reserve_output(self);
    }
    return self;
}

void console_set_root(console *self, const char *directory)
{
    self->excerpts = excerpts_new(self->scope, directory);
}

bool console_lost_output(const console *self)
{
    return self->output->broken;
}

static terminal *stream_of(const console *self, channel to)
{
    const bool talkative = !self->json && !self->quiet;
    switch (to) {
    case CHANNEL_RESULT:
        return self->json ? NULL : self->output;
    case CHANNEL_COMMENTARY:
        return talkative ? self->output : NULL;
    case CHANNEL_DEBUG:
        return self->verbose ? self->errors : NULL;
    case CHANNEL_STATUS:
        return talkative && self->output->interactive ? self->output : NULL;
    default:
        return self->errors;
    }
}

const terminal *console_stream(const console *self, channel to)
{
    return stream_of(self, to);
}

void console_send(console *self, channel to, const char *text)
{
    terminal *stream = stream_of(self, to);
    if (stream == NULL) {
        return;
    }
    if (self->status_lines == 0) {
        terminal_write(stream, text);
    } else {
        /* The text goes out in one write where possible, so that the status does not flicker. */
        ingot_scope *scope = ingot_open_scope(self->scope);
        const bool together = stream == self->output;
        terminal_write(self->output, ingot_format(scope, "\033[%zuA\r\033[J%s", self->status_lines,
                                                  together ? text : ""));
        terminal_write(stream, together ? "" : text);
        ingot_close_scope(scope);
    }
    self->status_lines = 0;
    for (; to == CHANNEL_STATUS && *text != '\0'; text++) {
        self->status_lines += *text == '\n';
    }
}

static void append_place(const console *self, ingot_buffer *output, style look, ingot_place place)
{
    terminal_append(self->errors, output, STYLE_ACCENT, "  --> ");
    ingot_append(output, terminal_clean_line(output->scope, place.file));
    if (place.line > 0) {
        ingot_append_format(output, place.column > 0 ? ":%d:%d" : ":%d", place.line, place.column);
    }
    ingot_append(output, "\n");
    if (self->excerpts != NULL) {
        excerpts_append(self->excerpts, self->errors, output, look, place);
    }
}

/* Appends "label: text", and indents further lines to match the first. */
static void append_labelled(const console *self, ingot_buffer *output, style look,
                            const char *label, const char *text)
{
    if (text == NULL || *text == '\0') {
        return;
    }
    const size_t indent = strlen(label) + strlen(": ");
    ingot_buffer lines = ingot_new_buffer(output->scope);
    terminal_append_lines(self->errors, &lines, STYLE_PLAIN, indent, text);
    terminal_append(self->errors, output, look, label);
    ingot_append_format(output, ": %s", lines.text + (lines.text[0] == ' ' ? indent : 0));
}

static void send_problem(console *self, const char *label, style look, const ingot_error *error)
{
    ingot_scope *scope = ingot_open_scope(self->scope);
    ingot_buffer output = ingot_new_buffer(scope);
    append_labelled(self, &output, look, label, error->message);
    if (error->place.file != NULL) {
        append_place(self, &output, look, error->place);
    }
    append_labelled(self, &output, STYLE_STRONG, "  detail", error->detail);
    append_labelled(self, &output, STYLE_STRONG, "  hint", error->hint);
    if (self->verbose) {
        append_labelled(self, &output, STYLE_FAINT, "  sqlstate", error->sqlstate);
        append_labelled(self, &output, STYLE_FAINT, "  statement", error->statement);
    }
    console_send(self, CHANNEL_PROBLEM, output.text);
    ingot_close_scope(scope);
}

void console_error(console *self, const ingot_error *error)
{
    send_problem(self, "error", STYLE_BAD, error);
}

void console_warning(console *self, const ingot_error *warning)
{
    send_problem(self, "warning", STYLE_WARNING, warning);
}

static void send_line(console *self, channel to, const char *format, va_list arguments)
{
    ingot_scope *scope = ingot_open_scope(self->scope);
    ingot_buffer line = ingot_new_buffer(scope);
    text_append_format(&line, format, arguments);
    ingot_append(&line, "\n");
    console_send(self, to, terminal_clean(scope, line.text));
    ingot_close_scope(scope);
}

void console_print(console *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_line(self, CHANNEL_RESULT, format, arguments);
    va_end(arguments);
}

void console_print_names(console *self, const char *text)
{
    ingot_scope *unmasked = secrets_open_root(self->scope->toolkit);
    console_send(self, CHANNEL_RESULT,
                 terminal_clean(unmasked, ingot_format(unmasked, "%s\n", text)));
    ingot_close_scope(unmasked);
}

void console_say(console *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_line(self, CHANNEL_COMMENTARY, format, arguments);
    va_end(arguments);
}

void console_json(console *self, const ingot_value *document)
{
    ingot_scope *scope = ingot_open_scope(self->scope);
    terminal_write(self->output, terminal_clean_json(scope, value_to_public_json(scope, document)));
    terminal_write(self->output, "\n");
    ingot_close_scope(scope);
}

static void append_json_row(ingot_buffer *output, const ingot_rows *rows, size_t row)
{
    ingot_scope *scope = output->scope;
    const char *json = ingot_to_json(scope, rows_to_mapping(scope, rows, row));
    ingot_append_format(output, "  %s%s\n", terminal_clean_json(scope, json),
                        row + 1 < rows->count ? "," : "");
}

/* A file or a pipe gets the data as it is. Only a terminal needs protecting from it. */
static void write_data(console *self, const ingot_buffer *data)
{
    terminal_write(self->output, isatty(self->output->descriptor)
                                     ? terminal_clean(data->scope, data->text)
                                     : data->text);
}

static void write_rows(console *self, ingot_scope *unmasked, const ingot_rows *rows,
                       void (*append_row)(ingot_buffer *, const ingot_rows *, size_t))
{
    for (size_t first = 0; first < rows->count && !self->output->broken; first += ROWS_A_WRITE) {
        ingot_scope *scope = ingot_open_scope(unmasked);
        ingot_buffer output = ingot_new_buffer(scope);
        for (size_t row = first; row < rows->count && row < first + ROWS_A_WRITE; row++) {
            append_row(&output, rows, row);
        }
        write_data(self, &output);
        ingot_close_scope(scope);
    }
}

void console_rows(console *self, const ingot_rows *rows, const char *format)
{
    /* Masking would change the data, so the rows are written in a scope that has no secrets. */
    ingot_scope *scope = secrets_open_root(self->scope->toolkit);
    ingot_buffer output = ingot_new_buffer(scope);
    if (ingot_equal(format, "json")) {
        terminal_write(self->output, "[\n");
        write_rows(self, scope, rows, append_json_row);
        terminal_write(self->output, "]\n");
    } else if (ingot_equal(format, "csv")) {
        rows_append_csv_header(&output, rows);
        write_data(self, &output);
        write_rows(self, scope, rows, rows_append_csv);
    } else {
        rows_append_table(self->output, &output, rows, 0, SIZE_MAX);
        terminal_write(self->output, output.text);
    }
    ingot_close_scope(scope);
}
