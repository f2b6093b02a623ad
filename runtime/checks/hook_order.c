#include "checks/hook_order.h"

#include <ingot/tokens.h>

/* Without one of these words, an ALTER only adds to a relation or tunes it. */
#define HIDING_WORDS                                                                               \
    "drop rename type security security_invoker security_barrier owner policy schema detach "      \
    "inherit"

bool hook_starts_with(ingot_scope *scope, const sql_template *hook, const char *verbs)
{
    return ingot_token_in(ingot_first_token(scope, hook->text), verbs);
}

static bool has_word(ingot_scope *scope, const sql_template *hook, const char *words)
{
    ingot_scanner at = ingot_scan(scope, hook->text);
    return ingot_finish_statement(&at, words);
}

/* Whether the hook mentions `name`. Letter case is ignored even in quotes, as DuckDB ignores it. */
static bool names(ingot_scope *scope, const sql_template *hook, const char *name)
{
    for (ingot_scanner at = ingot_scan(scope, hook->text); ingot_scanning(&at);
         ingot_advance(&at)) {
        if (ingot_token_is_name(at.token) &&
            strcasecmp(ingot_token_name(scope, at.token), name) == 0) {
            return true;
        }
    }
    return false;
}

static bool calls_a_function(ingot_scope *scope, const sql_template *hook)
{
    static const char harmless[] = "select from join where and or not in exists as on using values "
                                   "count min max sum now coalesce set_config pg_notify pg_sleep";
    for (ingot_scanner at = ingot_scan(scope, hook->text); ingot_scanning(&at);
         ingot_advance(&at)) {
        if (ingot_at(&at, "(") && ingot_token_is_name(at.previous) &&
            !ingot_token_in(at.previous, harmless)) {
            return true;
        }
    }
    return false;
}

static bool runs_code(ingot_scope *scope, const sql_template *hook)
{
    return hook_starts_with(scope, hook, "do call execute") ||
           (hook_starts_with(scope, hook, "select with") && calls_a_function(scope, hook));
}

static bool plainly_hides(ingot_scope *scope, const sql_template *hook, const char *relation)
{
    if (hook_starts_with(scope, hook, "revoke")) {
        return true;
    }
    const bool changes =
        hook_starts_with(scope, hook, "update delete merge truncate drop security") ||
        (hook_starts_with(scope, hook, "with insert") &&
         has_word(scope, hook, "update delete merge")) ||
        (hook_starts_with(scope, hook, "alter") && has_word(scope, hook, HIDING_WORDS)) ||
        (hook_starts_with(scope, hook, "create") && has_word(scope, hook, "policy rule view"));
    return changes && names(scope, hook, relation);
}

static bool only_sets(ingot_scope *scope, const sql_template *hook)
{
    return (hook_starts_with(scope, hook, "set reset") &&
            !has_word(scope, hook, "local constraints")) ||
           (hook_starts_with(scope, hook, "select") && has_word(scope, hook, "set_config") &&
            !runs_code(scope, hook));
}

static bool ends_transaction(ingot_scope *scope, const sql_template *hook)
{
    return hook_starts_with(scope, hook, HOOK_ENDS) && !has_word(scope, hook, "to");
}

/* Fills `all` and `again`, and returns how many of `all` must run with the publication. */
static size_t find_hiders(ingot_scope *scope, const node *model, hook_order *order)
{
    size_t needed = 0;
    bool open = false;
    bool open_hides = false;
    bool vouched = false;
    for (size_t i = 0; i < model->post_hooks.count; i++) {
        const sql_template *hook = model->post_hooks.items[i];
        if (!open && hook_starts_with(scope, hook, "commit")) {
            vouched = true;
            continue;
        }
        INGOT_PUSH(scope, order->all, hook);
        const bool hides = plainly_hides(scope, hook, model->relation->name) ||
                           (!vouched && runs_code(scope, hook));
        if (hides || only_sets(scope, hook)) {
            INGOT_PUSH(scope, order->again, hook);
        }
        /* If a hook inside the hooks' own BEGIN and COMMIT hides something, the rest of that
         * transaction must run with the publication too. */
        needed = hides || open_hides ? order->all.count : needed;
        open =
            hook_starts_with(scope, hook, HOOK_BEGINS) || (open && !ends_transaction(scope, hook));
        open_hides = open && (open_hides || hides);
    }
    order->obstacle = open_hides ? order->all.items[order->all.count - 1] : NULL;
    return needed;
}

hook_order hook_order_of(ingot_scope *scope, const node *model)
{
    hook_order order = {0};
    const size_t needed = find_hiders(scope, model, &order);
    for (size_t i = 0; i < order.all.count; i++) {
        const sql_template *hook = order.all.items[i];
        if (i >= needed || hook_starts_with(scope, hook, "vacuum")) {
            INGOT_PUSH(scope, order.after, hook);
        } else if (ends_transaction(scope, hook) &&
                   hook_starts_with(scope, hook, "rollback abort")) {
            order.obstacle = hook;
        } else if (!ends_transaction(scope, hook) && !hook_starts_with(scope, hook, HOOK_BEGINS)) {
            INGOT_PUSH(scope, order.within, hook);
            /* These run again afterwards, because a connection pooler forgets a setting, and a
             * postponed grant would undo a REVOKE. */
            if (only_sets(scope, hook) || hook_starts_with(scope, hook, "grant revoke")) {
                INGOT_PUSH(scope, order.after, hook);
            }
        }
    }
    return order;
}
