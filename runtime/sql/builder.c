#include "sql/builder.h"

#include <stdio.h>
#include <stdlib.h>

static void append_quoted(ingot_buffer *buffer, const char *text, char quote)
{
    ingot_append_bytes(buffer, &quote, 1);
    for (const char *inner = strchr(text, quote); inner != NULL; inner = strchr(text, quote)) {
        ingot_append_bytes(buffer, text, (size_t)(inner - text) + 1);
        ingot_append_bytes(buffer, &quote, 1);
        text = inner + 1;
    }
    ingot_append(buffer, text);
    ingot_append_bytes(buffer, &quote, 1);
}

static void append_literal(ingot_buffer *buffer, const char *text)
{
    if (text == NULL) {
        ingot_append(buffer, "NULL");
    } else {
        append_quoted(buffer, text, '\'');
    }
}

static void append_names(ingot_buffer *buffer, const ingot_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        ingot_append(buffer, i == 0 ? "" : ", ");
        append_quoted(buffer, names->items[i], '"');
    }
}

static void append_bracketed(ingot_buffer *buffer, const char *sql)
{
    const bool long_form = strchr(sql, '\n') != NULL || strstr(sql, "--") != NULL;
    ingot_append(buffer, long_form ? "(\n" : "(");
    ingot_append(buffer, sql);
    ingot_append(buffer, long_form ? "\n)" : ")");
}

/* A negative number straight after a minus sign would start a comment. */
static void append_integer(ingot_buffer *buffer, int64_t number)
{
    const bool after_minus = buffer->length > 0 && buffer->text[buffer->length - 1] == '-';
    ingot_append_format(buffer, "%s%lld", number < 0 && after_minus ? " " : "", (long long)number);
}

void builder_append(ingot_buffer *buffer, const char *format, va_list arguments)
{
    for (const char *mark = strchr(format, '%'); mark != NULL; mark = strchr(format, '%')) {
        ingot_append_bytes(buffer, format, (size_t)(mark - format));
        switch (mark[1]) {
        case 's':
            ingot_append(buffer, va_arg(arguments, const char *));
            break;
        case 'I':
            append_quoted(buffer, va_arg(arguments, const char *), '"');
            break;
        case 'L':
            append_literal(buffer, va_arg(arguments, const char *));
            break;
        case 'N':
            append_names(buffer, va_arg(arguments, const ingot_names *));
            break;
        case 'Q':
            append_bracketed(buffer, va_arg(arguments, const char *));
            break;
        case 'D':
            append_integer(buffer, va_arg(arguments, int64_t));
            break;
        case '%':
            ingot_append(buffer, "%");
            break;
        default:
            /* A bug in the caller, and the remaining arguments can no longer be read. */
            fprintf(stderr, "error: unknown directive in the SQL format \"%s\"\n", mark);
            abort();
        }
        format = mark + 2;
    }
    ingot_append(buffer, format);
}
