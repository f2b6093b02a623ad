#include "base/text.h"
#include "cli/workspace.h"
#include "run/statement.h"

static ingot_status choose_format(invocation *call, const char **format)
{
    const ingot_names formats = text_split(call->scope, "table csv json", ' ');
    *format =
        command_has(call, "json") ? "json" : ingot_get_text(call->arguments, "format", "table");
    if (!ingot_contains(&formats, *format)) {
        ingot_fail(call->scope, "usage", "unknown format \"%s\"", *format);
        return ingot_suggest(call->scope, *format, &formats);
    }
    if (call->operands.count != 1) {
        ingot_fail(call->scope, "usage", "\"ingot query\" takes one argument, the SQL");
        return ingot_hint(call->scope, "put the SQL in quotes");
    }
    return INGOT_OK;
}

static bool keep_none(void *argument, const node *candidate)
{
    (void)argument;
    (void)candidate;
    return false;
}

static int run_query(invocation *call)
{
    ingot_scope *scope = call->scope;
    workspace here = {.compilation.keep = keep_none};
    const char *format = NULL;
    const sql_template *sql = NULL;
    const ingot_rows *rows = NULL;
    if (choose_format(call, &format) != INGOT_OK || !workspace_compile(call, &here) ||
        compile_statement(scope, &here.compilation, here.compiled, call->operands.items[0], &sql) !=
            INGOT_OK) {
        return command_refuse(call);
    }
    bool sent = false;
    if (run_statement(scope, here.compiled, call->arguments, sql, &sent, &rows) != INGOT_OK) {
        command_refuse(call);
        return sent ? EXIT_MODEL_FAILED : EXIT_NOTHING_RUN;
    }
    console_rows(call->console, rows, format);
    return EXIT_DONE;
}

const command query_command = {
    .name = "query",
    .operands = "SQL",
    .summary = "Run SQL on the target's connection.",
    .details = "The SQL may use references, vars and macros. --format is table, csv or json.",
    .flags = "format",
    .run = run_query,
};
