#include "checks/hook_order.h"

#include "sql/lexer.h"

#include <ingot/tokens.h>

/* Without one of these words, an ALTER only adds to a relation or tunes it. */
#define HIDING_WORDS                                                                               \
    "drop rename type security security_invoker security_barrier owner policy schema detach "      \
    "inherit"

bool hook_starts_with(const sql_template *hook, const char *verbs)
{
    return ingot_token_in(lexer_next_code(hook->text), verbs);
}

static ingot_token after(ingot_token token)
{
    return lexer_next_code(token_end(token));
}

static bool has_word(const sql_template *hook, const char *words)
{
    ingot_token token = lexer_next_code(hook->text);
    while (token.kind != INGOT_TOKEN_END && !ingot_token_in(token, words)) {
        token = after(token);
    }
    return token.kind != INGOT_TOKEN_END;
}

static bool names(ingot_scope *scope, const sql_template *hook, const char *name)
{
    const char *quoted = ingot_sql(scope, "%I", name);
    for (ingot_token token = lexer_next_code(hook->text); token.kind != INGOT_TOKEN_END;
         token = after(token)) {
        const char *wanted = token.kind == INGOT_TOKEN_QUOTED_NAME ? quoted : name;
        if (token.length == strlen(wanted) && strncasecmp(token.start, wanted, token.length) == 0) {
            return true;
        }
    }
    return false;
}

static bool calls_a_function(const sql_template *hook)
{
    static const char harmless[] = "select from join where and or not in exists as on using values "
                                   "count min max sum now coalesce set_config pg_notify pg_sleep";
    for (ingot_token token = lexer_next_code(hook->text); token.kind != INGOT_TOKEN_END;
         token = after(token)) {
        const bool is_name =
            token.kind == INGOT_TOKEN_WORD || token.kind == INGOT_TOKEN_QUOTED_NAME;
        if (is_name && token_is(after(token), "(") && !ingot_token_in(token, harmless)) {
            return true;
        }
    }
    return false;
}

static bool runs_code(const sql_template *hook)
{
    return hook_starts_with(hook, "do call execute") ||
           (hook_starts_with(hook, "select with") && calls_a_function(hook));
}

static bool plainly_hides(ingot_scope *scope, const sql_template *hook, const char *relation)
{
    if (hook_starts_with(hook, "revoke")) {
        return true;
    }
    const bool changes =
        hook_starts_with(hook, "update delete merge truncate drop security") ||
        (hook_starts_with(hook, "with insert") && has_word(hook, "update delete merge")) ||
        (hook_starts_with(hook, "alter") && has_word(hook, HIDING_WORDS)) ||
        (hook_starts_with(hook, "create") && has_word(hook, "policy rule view"));
    return changes && names(scope, hook, relation);
}

static bool only_sets(const sql_template *hook)
{
    return (hook_starts_with(hook, "set reset") && !has_word(hook, "local constraints")) ||
           (hook_starts_with(hook, "select") && has_word(hook, "set_config") && !runs_code(hook));
}

static bool ends_transaction(const sql_template *hook)
{
    return hook_starts_with(hook, HOOK_ENDS) && !has_word(hook, "to");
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
        if (!open && hook_starts_with(hook, "commit")) {
            vouched = true;
            continue;
        }
        INGOT_PUSH(scope, order->all, hook);
        const bool hides =
            plainly_hides(scope, hook, model->relation->name) || (!vouched && runs_code(hook));
        if (hides || only_sets(hook)) {
            INGOT_PUSH(scope, order->again, hook);
        }
        /* The hooks' own transaction stays whole. */
        needed = hides || open_hides ? order->all.count : needed;
        open = hook_starts_with(hook, HOOK_BEGINS) || (open && !ends_transaction(hook));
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
        if (i >= needed || hook_starts_with(hook, "vacuum")) {
            INGOT_PUSH(scope, order.after, hook);
        } else if (ends_transaction(hook) && hook_starts_with(hook, "rollback abort")) {
            order.obstacle = hook;
        } else if (!ends_transaction(hook) && !hook_starts_with(hook, HOOK_BEGINS)) {
            INGOT_PUSH(scope, order.within, hook);
            /* A pooler forgets a setting, and a grant that waited would undo a REVOKE. */
            if (only_sets(hook) || hook_starts_with(hook, "grant revoke")) {
                INGOT_PUSH(scope, order.after, hook);
            }
        }
    }
    return order;
}
