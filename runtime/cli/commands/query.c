#include "cli/workspace.h"
#include "run/statement.h"

static ingot_status check_usage(invocation *call, const char **format)
{
    INGOT_TRY(command_format(call, "table csv json", format));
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
    if (check_usage(call, &format) != INGOT_OK || !workspace_compile(call, &here) ||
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
