/* The toolkit and the connection's services. */
#include "calls.h"

static void set_flag(void *flag)
{
    *(bool *)flag = true;
}

static ingot_status use_memory(ingot_ctx *ctx)
{
    bool released = false;
    size_t capacity = 2;
    ingot_scope *inner = TOOLKIT(open_scope)(ctx->scope);
    TOOLKIT(on_close)(inner, set_flag, &released);
    int *numbers = TOOLKIT(allocate)(inner, capacity * sizeof *numbers);
    numbers[1] = 7;
    const int *grown = TOOLKIT(grow)(ctx->scope, numbers, 2, sizeof *numbers, &capacity);
    TOOLKIT(close_scope)(inner);
    EXPECT(released && capacity > 2 && grown[0] == 0 && grown[1] == 7);

    ingot_map *map = TOOLKIT(new_map)(ctx->scope);
    TOOLKIT(map_put)(map, "key", grown);
    EXPECT(TOOLKIT(map_get)(map, "key") == grown);
    return INGOT_OK;
}

static ingot_status use_errors(ingot_ctx *ctx)
{
    ingot_scope *scope = ctx->scope;
    const ingot_names choices = one_name(ctx, "label");
    TOOLKIT(fail)(scope, INGOT_NOWHERE, "first", "a failure");
    EXPECT(ingot_equal(scope->error->code, "first"));
    TOOLKIT(copy_error)(scope, INGOT_MAKE(scope, ingot_error, .code = "second", .message = "m"));
    EXPECT(ingot_equal(scope->error->code, "second"));
    scope->error = NULL;

    TOOLKIT(conceal)(scope, "open sesame");
    EXPECT(strstr(TOOLKIT(redact)(scope, "say open sesame"), "sesame") == NULL);
    EXPECT(ingot_equal(TOOLKIT(nearest)(scope, "lable", &choices), "label"));
    return INGOT_OK;
}

static void append_with(void (*append)(ingot_buffer *, const char *, va_list), ingot_buffer *buffer,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(buffer, format, arguments);
    va_end(arguments);
}

static ingot_status use_text(ingot_ctx *ctx)
{
    ingot_buffer text = ingot_new_buffer(ctx->scope);
    ingot_duration duration = {0};
    TOOLKIT(append)(&text, "abc", 1);
    append_with(TOOLKIT(append_format), &text, " %d ", 5);
    append_with(TOOLKIT(append_sql), &text, "%I %L", "a\"b", "it's");
    EXPECT(ingot_equal(text.text, "a 5 \"a\"\"b\" 'it''s'"));

    EXPECT(TOOLKIT(hash)("abc", 3) == 0x78af5f94892f3950);
    EXPECT(ingot_equal(TOOLKIT(fit_name)(ctx->scope, "orders", "_x", 5), "ord_x"));
    EXPECT(TOOLKIT(next_token)("'a b' c").length == 5);
    EXPECT(TOOLKIT(parse_duration)("1mo2d", &duration));
    EXPECT(duration.months == 1 && duration.days == 2);
    return INGOT_OK;
}

static ingot_status use_values(ingot_ctx *ctx)
{
    ingot_scope *scope = ctx->scope;
    ingot_value *mapping = TOOLKIT(new_value)(scope, INGOT_MAPPING);
    ingot_value *read = NULL;
    const ingot_value *word = SHORTEN(scope, ingot_new_text(scope, "word"));
    TOOLKIT(put)(scope, mapping, "put", word);
    TOOLKIT(put)(scope, mapping, "copied", TOOLKIT(copy_value)(scope, word));
    INGOT_TRY(TOOLKIT(from_json)(scope, TOOLKIT(to_json)(scope, SHORTEN(scope, mapping)), &read));
    EXPECT(ingot_is(read, "put", "word") && ingot_is(read, "copied", "word"));
    return INGOT_OK;
}

ingot_status use_toolkit(ingot_ctx *ctx)
{
    INGOT_TRY(use_memory(ctx));
    INGOT_TRY(use_errors(ctx));
    INGOT_TRY(use_text(ctx));
    return use_values(ctx);
}

ingot_status use_connection(ingot_ctx *ctx)
{
    ingot_connection *connection = ctx->adapter;
    const ingot_names parameters = one_name(ctx, "41");
    INGOT_TRY(CONNECTION(begin)(connection, INGOT_READ_ONLY));
    const ingot_rows *rows =
        CONNECTION(queue)(connection, "SELECT CAST($1 AS INTEGER) + 1", &parameters, 0, true);
    INGOT_TRY(CONNECTION(flush)(connection));
    EXPECT(ingot_equal(ingot_cell(rows, 0, 0), "42") && connection->depth == 1);
    INGOT_TRY(CONNECTION(commit)(connection));

    INGOT_TRY(CONNECTION(begin)(connection, 0));
    CONNECTION(rollback)(connection);
    EXPECT(connection->depth == 0);
    INGOT_TRY(CONNECTION(announce)(connection, "SELECT 1"));
    CONNECTION(log)(connection, INGOT_LOG_INFO, "from the connection");
    return CONNECTION(pause)(connection, 0);
}
