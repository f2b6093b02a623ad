#include "cli/retrying.h"

#include "base/file.h"
#include "report/results.h"

/* Not --vars, which may hold secrets, nor the flags that confirm a loss. */
static const char *const remembered[] = {"target",        "full_refresh",     "start_cursor_ts",
                                         "end_cursor_ts", "start_cursor_int", "end_cursor_int"};

typedef struct undone {
    ingot_scope *scope;
    ingot_map *names;
} undone;

void retrying_remember(const invocation *call, ingot_value *document)
{
    ingot_value *flags = ingot_new_value(call->scope, INGOT_MAPPING);
    for (size_t i = 0; i < INGOT_COUNT(remembered); i++) {
        ingot_put(call->scope, flags, remembered[i], ingot_get(call->arguments, remembered[i]));
    }
    ingot_put(call->scope, document, "flags", flags->items.count > 0 ? flags : NULL);
}

static bool is_undone(void *argument, const node *candidate)
{
    const undone *self = argument;
    /* In the results, a name that holds a password is masked. */
    const char *name = ingot_redact(self->scope, candidate->name);
    return ingot_map_get(self->scope, self->names, name) != NULL;
}

static ingot_status read_last_build(ingot_scope *scope, const char *root, ingot_value **document)
{
    if (file_exists(path_join(scope, root, UNFINISHED_FILE))) {
        ingot_fail(scope, "usage", "the last build was cut off, and left no results to retry");
        return ingot_hint(scope, "run \"ingot build\" without --retry");
    }
    INGOT_TRY(results_read(scope, root, document));
    if (*document != NULL) {
        return INGOT_OK;
    }
    ingot_fail(scope, "usage", "there is no earlier build to retry: " RESULTS_FILE " is missing");
    return ingot_hint(scope, "run \"ingot build\" without --retry");
}

static void add_undone(undone *self, workspace *here, const ingot_value *results)
{
    for (size_t i = 0; results != NULL && i < results->items.count; i++) {
        const ingot_value *result = results->items.items[i];
        const char *name = ingot_get_text(result, "name", "");
        if (!ingot_is(result, "status", "success")) {
            ingot_map_put(self->scope, self->names, name, result);
        } else if (ingot_get(result, "missed_audits") != NULL) {
            INGOT_PUSH(self->scope, here->unaudited, name);
        }
    }
}

bool retrying_apply(invocation *call, workspace *here)
{
    ingot_scope *scope = call->scope;
    const char *root = NULL;
    ingot_value *last = NULL;
    if (!command_has(call, "retry")) {
        return true;
    }
    if (workspace_find_root(call, &root) != INGOT_OK ||
        read_last_build(scope, root, &last) != INGOT_OK) {
        return false;
    }
    for (size_t i = 0; i < INGOT_COUNT(remembered); i++) {
        if (ingot_get(call->arguments, remembered[i]) == NULL) {
            ingot_put(scope, call->arguments, remembered[i],
                      ingot_get(ingot_get(last, "flags"), remembered[i]));
        }
    }
    undone *names = INGOT_NEW(scope, undone);
    *names = (undone){scope, ingot_new_map(scope)};
    add_undone(names, here, ingot_get(last, "models"));
    add_undone(names, here, ingot_get(last, "sources"));
    add_undone(names, here, ingot_get(last, "functions"));
    here->compilation.keep = is_undone;
    here->compilation.argument = names;
    return true;
}
