#include "cli/retry.h"

#include "base/text.h"
#include "cli/last_build.h"
#include "formats/tree.h"
#include "tasks/hooks_due.h"

/* A retry repeats these, and the flags of plugins that have INGOT_CHOOSES_ROWS. A flag that
 * confirms a loss is never repeated. */
#define REMEMBERED                                                                                 \
    "target vars full_refresh start_cursor_ts end_cursor_ts start_cursor_int end_cursor_int "      \
    "dialect include_tests"

typedef struct undone {
    ingot_scope *scope;
    ingot_map *names;
} undone;

/* Whether a key at any depth is named like a credential. Its value may be harmless, so it is not
 * masked in output, but it is not stored either. */
static bool names_credential(const ingot_value *value)
{
    static const char *const words[] = {"secret",  "token",  "credential", "salt",
                                        "api_key", "apikey", "access_key", "private_key"};
    bool names = false;
    for (size_t i = 0; value->key != NULL && i < INGOT_COUNT(words); i++) {
        names |= strcasestr(value->key, words[i]) != NULL;
    }
    for (size_t i = 0; !names && i < value->items.count; i++) {
        names = names_credential(value->items.items[i]);
    }
    return names;
}

/* --vars is JSON, whose escapes may hide a secret from a search of the text. */
static bool holds_secret(ingot_scope *scope, const ingot_names *row_flags, const ingot_value *flag)
{
    if (!ingot_equal(flag->key, "vars")) {
        return ingot_contains(row_flags, flag->key) && flag->type == INGOT_TEXT &&
               (names_credential(flag) || ingot_redact(scope, flag->text) != flag->text);
    }
    ingot_value *vars = NULL;
    const bool is_json = ingot_from_json(scope, flag->text, &vars) == INGOT_OK;
    const char *plain = is_json ? ingot_to_json(scope, vars) : flag->text;
    return (is_json && names_credential(vars)) || ingot_redact(scope, flag->text) != flag->text ||
           ingot_redact(scope, plain) != plain;
}

/* A flag that holds a secret is recorded by name only. Stored masked, it would be repeated as the
 * mask. */
void retry_remember(const invocation *call, ingot_value *document)
{
    ingot_scope *scope = call->scope;
    ingot_value *flags = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *withheld = ingot_new_value(scope, INGOT_MAPPING);
    ingot_names keys = text_split(scope, REMEMBERED, ' ');
    for (size_t i = 0; i < call->row_flags.count; i++) {
        INGOT_PUSH(scope, keys, call->row_flags.items[i]);
    }
    for (size_t i = 0; i < keys.count; i++) {
        const ingot_value *given = ingot_get(call->arguments, keys.items[i]);
        if (given != NULL && holds_secret(scope, &call->row_flags, given)) {
            ingot_put(scope, withheld, keys.items[i], ingot_new_boolean(scope, true));
        } else {
            ingot_put(scope, flags, keys.items[i], given);
        }
    }
    ingot_put(scope, document, "flags", flags->items.count > 0 ? flags : NULL);
    ingot_put(scope, document, "withheld_flags", withheld->items.count > 0 ? withheld : NULL);
}

/* Vars on this command line override those of the last build, name by name. */
static void merge_vars(invocation *call, const char *earlier)
{
    ingot_scope *scope = call->scope;
    const char *given = ingot_get_text(call->arguments, "vars", NULL);
    ingot_value *vars = NULL;
    ingot_value *over = NULL;
    if (earlier != NULL && ingot_from_json(scope, earlier, &vars) == INGOT_OK &&
        ingot_from_json(scope, given, &over) == INGOT_OK && over->type == INGOT_MAPPING) {
        for (size_t i = 0; i < over->items.count; i++) {
            ingot_put(scope, vars, over->items.items[i]->key, over->items.items[i]);
        }
        ingot_put_text(scope, call->arguments, "vars", ingot_to_json(scope, vars));
    }
    /* A mistake in the flag is reported when the settings are read. */
    scope->error = NULL;
}

void retry_repeat_flags(invocation *call, const ingot_value *results)
{
    const ingot_value *flags = ingot_get(results, "flags");
    const ingot_names own = text_split(call->scope, REMEMBERED, ' ');
    for (size_t i = 0; flags != NULL && i < flags->items.count; i++) {
        const ingot_value *earlier = flags->items.items[i];
        if (earlier->key == NULL || ingot_get(call->arguments, earlier->key) != NULL) {
            continue;
        }
        ingot_put(call->scope, call->arguments, earlier->key, earlier);
        if (!ingot_contains(&own, earlier->key)) {
            INGOT_PUSH(call->scope, call->row_flags, earlier->key);
        }
    }
    merge_vars(call, ingot_get_text(flags, "vars", NULL));
}

static ingot_status require_withheld_flags(const invocation *call, const ingot_value *results)
{
    ingot_scope *scope = call->scope;
    const ingot_value *withheld = ingot_get(results, "withheld_flags");
    for (size_t i = 0; withheld != NULL && i < withheld->items.count; i++) {
        const char *key = withheld->items.items[i]->key;
        if (key != NULL && ingot_get(call->arguments, key) == NULL) {
            const char *name = tree_replace_text(scope, key, "_", "-");
            ingot_fail(scope, "usage",
                       "the last build's --%s was not stored, because it holds a secret", name);
            return ingot_hint(scope, "give the same --%s again, beside --retry", name);
        }
    }
    return INGOT_OK;
}

static bool is_undone(void *argument, const node *candidate)
{
    const undone *self = argument;
    return ingot_map_get(self->scope, self->names, candidate->name) != NULL;
}

/* Whether the entry is of a node that had only audits to run. */
static bool was_only_audited(const ingot_value *entry)
{
    return ingot_is(entry, "action", "audit");
}

static bool needs_build(const ingot_value *entry)
{
    return !ingot_is(entry, "status", "success") && !was_only_audited(entry);
}

static void add_undone(undone *self, workspace *here, const ingot_value *results)
{
    for (size_t i = 0; results != NULL && i < results->items.count; i++) {
        ingot_value *result = results->items.items[i];
        const char *name = ingot_get_text(result, "name", "");
        if (needs_build(result)) {
            ingot_map_put(self->scope, self->names, name, result);
            INGOT_PUSH(self->scope, here->undone, result);
        } else if (!ingot_is(result, "status", "success") ||
                   ingot_get(result, "missed_audits") != NULL) {
            INGOT_PUSH(self->scope, here->unaudited, name);
        }
    }
}

void retry_carry_over(ingot_scope *scope, const workspace *here)
{
    const node_list *nodes = &here->compiled->nodes;
    ingot_map *passed_over = ingot_new_map(scope);
    ingot_value *left = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; here->undone.count > 0 && i < nodes->count; i++) {
        const node *each = nodes->items[i];
        const char *key = ingot_format(scope, "%d %s", each->kind == NODE_FUNCTION, each->name);
        ingot_map_put(scope, passed_over, key, each->selected ? NULL : each);
    }
    for (size_t i = 0; i < here->undone.count; i++) {
        ingot_value *entry = here->undone.items[i];
        const char *key = ingot_format(scope, "%d %s", ingot_is(entry, "materialized", "function"),
                                       ingot_get_text(entry, "name", ""));
        if (ingot_map_get(scope, passed_over, key) != NULL) {
            INGOT_PUSH(scope, left->items, entry);
        }
    }
    ingot_put(scope, here->document, "left_to_retry", left->items.count > 0 ? left : NULL);
}

static ingot_status find_undone(invocation *call, workspace *here, const char *root,
                                ingot_value **last, undone *names)
{
    bool superseded = false;
    INGOT_TRY(last_build_read(call->scope, root, last, &superseded));
    if (*last == NULL) {
        return ingot_fail(call->scope, "usage", "there is no earlier build to retry");
    }
    add_undone(names, here, ingot_get(*last, "models"));
    add_undone(names, here, ingot_get(*last, "sources"));
    add_undone(names, here, ingot_get(*last, "functions"));
    add_undone(names, here, ingot_get(*last, "left_to_retry"));
    /* Retrying nothing would succeed, and that would look as if the refused build had succeeded. */
    if (superseded && ingot_is(*last, "status", "success") &&
        here->undone.count + here->unaudited.count == 0) {
        return ingot_fail(call->scope, "usage",
                          "the last build ran no model, and the one before left nothing to retry");
    }
    return INGOT_OK;
}

/* Vars and the dialect count in a model's version, so they need no comparing here. */
static bool asks_for_other_rows(const invocation *call, const ingot_value *results)
{
    for (size_t i = 0; i < call->arguments->items.count; i++) {
        const ingot_value *given = call->arguments->items.items[i];
        const char *earlier = ingot_get_text(ingot_get(results, "flags"), given->key, NULL);
        const bool chooses_rows =
            strstr(given->key, "_cursor_") != NULL || ingot_contains(&call->row_flags, given->key);
        if (chooses_rows && !ingot_equal(given->text, earlier)) {
            return true;
        }
    }
    const char *target = ingot_get_text(call->arguments, "target", NULL);
    return (target != NULL && !ingot_is(results, "target", target)) ||
           (command_has(call, "full_refresh") &&
            !ingot_get_boolean(ingot_get(results, "flags"), "full_refresh", false));
}

static ingot_value *list_post_hooks_due(ingot_scope *scope, const workspace *here)
{
    ingot_value *due = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < here->undone.count; i++) {
        const ingot_value *version = ingot_get(here->undone.items[i], POST_HOOKS_DUE);
        if (version != NULL) {
            ingot_put(scope, due, ingot_get_text(here->undone.items[i], "name", ""), version);
        }
    }
    return due;
}

bool retry_apply(invocation *call, workspace *here)
{
    ingot_scope *scope = call->scope;
    const char *root = NULL;
    ingot_value *last = NULL;
    if (!command_has(call, "retry")) {
        return true;
    }
    undone *names = INGOT_NEW(scope, undone);
    *names = (undone){scope, ingot_new_map(scope)};
    if (command_find_root(call, &root) != INGOT_OK) {
        return false;
    }
    if (find_undone(call, here, root, &last, names) != INGOT_OK) {
        ingot_hint(scope, "run \"ingot build\" without --retry");
        return false;
    }
    if (require_withheld_flags(call, last) != INGOT_OK) {
        return false;
    }
    here->post_hooks_due =
        asks_for_other_rows(call, last) ? NULL : list_post_hooks_due(scope, here);
    retry_repeat_flags(call, last);
    here->compilation.keep = is_undone;
    here->compilation.argument = names;
    return true;
}
