#include "sql/builder.h"

#include <stdio.h>
#include <stdlib.h>

#include "sql/dialect.h"

/* A format that is being read, and the arguments that its directives have not taken yet. */
typedef struct format_reader {
    const char *at;
    va_list arguments;
} format_reader;

/* Writes `text` between two quotes, with `escape` before each of its `special` characters. */
static void append_quoted(ingot_buffer *buffer, const char *text, const char *special, char escape)
{
    ingot_append_bytes(buffer, special, 1);
    for (size_t plain = strcspn(text, special); text[plain] != '\0';
         plain = strcspn(text, special)) {
        ingot_append_bytes(buffer, text, plain);
        ingot_append_bytes(buffer, &escape, 1);
        ingot_append_bytes(buffer, text + plain, 1);
        text += plain + 1;
    }
    ingot_append(buffer, text);
    ingot_append_bytes(buffer, special, 1);
}

static void append_name(ingot_buffer *buffer, const char *name)
{
    const char *quote =
        ingot_dialect_has(buffer->scope->dialect, INGOT_BACKTICK_NAMES) ? "`" : "\"";
    append_quoted(buffer, name, quote, *quote);
}

/* An engine with backslash escapes may read '' as the end of one string and the start of the next.
 */
static void append_literal(ingot_buffer *buffer, const char *text)
{
    if (text == NULL) {
        ingot_append(buffer, "NULL");
    } else if (ingot_dialect_has(buffer->scope->dialect, INGOT_BACKSLASH_ESCAPES)) {
        append_quoted(buffer, text, "'\\", '\\');
    } else {
        append_quoted(buffer, text, "'", '\'');
    }
}

static void append_names(ingot_buffer *buffer, const ingot_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        ingot_append(buffer, i == 0 ? "" : ", ");
        append_name(buffer, names->items[i]);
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
static void append_operand(ingot_buffer *buffer, const char *sql)
{
    const bool after_minus = buffer->length > 0 && buffer->text[buffer->length - 1] == '-';
    ingot_append(buffer, sql[0] == '-' && after_minus ? " " : "");
    ingot_append(buffer, sql);
}

static void append_integer(ingot_buffer *buffer, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%lld", (long long)number);
    append_operand(buffer, digits);
}

/* The format is a bug in the caller, and the remaining arguments can no longer be read. */
static _Noreturn void reject(const char *format)
{
    fprintf(stderr, "error: invalid directive in the SQL format \"%s\"\n", format);
    abort();
}

static void append_directive(ingot_buffer *buffer, format_reader *format);

/* Reads up to the comma or the bracket that ends an argument. Only the format's own text is
 * searched for those, never the SQL that a directive puts in. */
static const char *read_argument(ingot_scope *scope, format_reader *format)
{
    ingot_buffer argument = ingot_new_buffer(scope);
    size_t depth = 0;
    bool quoted = false;
    format->at += strspn(format->at, " \n");
    while (quoted || depth > 0 || (*format->at != ',' && *format->at != ')')) {
        const char next = *format->at;
        if (next == '\0') {
            reject(argument.text);
        }
        if (next == '%') {
            append_directive(&argument, format);
            continue;
        }
        quoted ^= next == '\'';
        depth += !quoted && next == '(';
        depth -= !quoted && next == ')';
        ingot_append_bytes(&argument, format->at++, 1);
    }
    return argument.text;
}

/* Braces that name no argument are the engine's own. */
static void fill_template(ingot_buffer *buffer, const char *template, const ingot_names *arguments)
{
    for (const char *at = strchr(template, '{'); at != NULL; at = strchr(template, '{')) {
        ingot_append_bytes(buffer, template, (size_t)(at - template));
        const bool closes = at[1] != '\0' && at[2] == '}';
        template = closes ? at + strlen("{1}") : at;
        if (closes && at[1] == '*') {
            append_operand(buffer, ingot_join(buffer->scope, arguments, ", "));
        } else if (closes && at[1] >= '1' && (size_t)(at[1] - '0') <= arguments->count) {
            append_operand(buffer, arguments->items[at[1] - '1']);
        } else {
            ingot_append(buffer, "{");
            template = at + 1;
        }
    }
    ingot_append(buffer, template);
}

/* Reads "name}" and the arguments in brackets, if any follow. */
static void append_template(ingot_buffer *buffer, format_reader *format)
{
    ingot_scope *scope = buffer->scope;
    const size_t length = strcspn(format->at, "}");
    const char *template = dialect_template(scope->dialect, format->at, length);
    if (template == NULL || format->at[length] != '}') {
        reject(format->at);
    }
    format->at += length + 1;
    ingot_names arguments = {0};
    if (*format->at == '(') {
        while (*format->at++ != ')') {
            const char *argument = read_argument(scope, format);
            INGOT_PUSH(scope, arguments, argument);
        }
    }
    fill_template(buffer, template, &arguments);
}

static void append_directive(ingot_buffer *buffer, format_reader *format)
{
    const char *mark = format->at;
    format->at += mark[1] != '\0' ? 2 : 1;
    switch (mark[1]) {
    case 's':
        ingot_append(buffer, va_arg(format->arguments, const char *));
        break;
    case 'I':
        append_name(buffer, va_arg(format->arguments, const char *));
        break;
    case 'L':
        append_literal(buffer, va_arg(format->arguments, const char *));
        break;
    case 'N':
        append_names(buffer, va_arg(format->arguments, const ingot_names *));
        break;
    case 'Q':
        append_bracketed(buffer, va_arg(format->arguments, const char *));
        break;
    case 'D':
        append_integer(buffer, va_arg(format->arguments, int64_t));
        break;
    case '{':
        append_template(buffer, format);
        break;
    case '%':
        ingot_append(buffer, "%");
        break;
    default:
        reject(mark);
    }
}

void builder_append(ingot_buffer *buffer, const char *text, va_list arguments)
{
    format_reader format = {.at = text};
    va_copy(format.arguments, arguments);
    for (const char *mark = strchr(text, '%'); mark != NULL; mark = strchr(format.at, '%')) {
        ingot_append_bytes(buffer, format.at, (size_t)(mark - format.at));
        format.at = mark;
        append_directive(buffer, &format);
    }
    va_end(format.arguments);
    ingot_append(buffer, format.at);
}
