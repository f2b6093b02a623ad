#include "sql/effects.h"

#include <ingot/tokens.h>

/* The words of one statement that lead up to a name. */
typedef struct lead {
    ingot_token verb;
    ingot_token last; /* without those that only qualify it, such as ONLY */
    ingot_token before_last;
    bool is_conditional; /* IF NOT EXISTS */
    bool or_replace;
    int parentheses; /* how many are open; the brackets of an array do not count */
} lead;

static effect effect_of_definition(const lead *words)
{
    if (ingot_token_in(words->verb, "drop")) {
        return ingot_token_in(words->last, "table view") || ingot_token_in(words->last, ",")
                   ? EFFECT_DROPS
                   : EFFECT_NONE;
    }
    if (ingot_token_in(words->verb, "alter")) {
        if (ingot_token_in(words->before_last, "rename") && ingot_token_in(words->last, "to")) {
            return EFFECT_REPLACES;
        }
        return ingot_token_in(words->last, "table view") ? EFFECT_MAY_CHANGE : EFFECT_READS;
    }
    if ((ingot_token_in(words->before_last, "partition") && ingot_token_in(words->last, "of")) ||
        ingot_token_in(words->before_last, "inherits")) {
        return EFFECT_MAY_CHANGE;
    }
    /* After AS, TABLE starts a query. */
    if (!ingot_token_in(words->last, "table view") || ingot_token_in(words->before_last, "as")) {
        return EFFECT_READS;
    }
    return words->is_conditional ? EFFECT_MAY_CREATE
           : words->or_replace   ? EFFECT_REPLACES
                                 : EFFECT_CHANGES;
}

static effect effect_of(const lead *words, ingot_token next)
{
    if (ingot_token_in(words->verb, "create alter drop")) {
        return effect_of_definition(words);
    }
    const bool is_target =
        ingot_token_in(words->verb, "truncate refresh") || ingot_token_in(words->last, "into") ||
        (ingot_token_in(words->last, "update") && !ingot_token_in(words->before_last, "for key")) ||
        (ingot_token_in(words->last, "from") && ingot_token_in(words->before_last, "delete")) ||
        (ingot_token_in(words->last, "copy") && !ingot_token_in(next, "to"));
    return is_target ? EFFECT_CHANGES : EFFECT_READS;
}

static void follow(lead *words, const ingot_scanner *at)
{
    if (ingot_at(at, ";")) {
        *words = (lead){.verb = ingot_peek(at)};
    } else if (ingot_at(at, "only if not exists")) {
        words->is_conditional |= ingot_at(at, "not") && ingot_token_in(ingot_peek(at), "exists");
    } else {
        words->or_replace |= ingot_token_in(words->last, "or") && ingot_at(at, "replace");
        words->before_last = words->last;
        words->last = at->token;
    }
}

effect effects_on(ingot_scope *scope, const char *sql, const char *schema, const char *name)
{
    if (strpbrk(name, "\"`") == NULL && strcasestr(sql, name) == NULL) {
        return EFFECT_NONE;
    }
    effect strongest = EFFECT_NONE;
    ingot_scanner at = ingot_scan(scope, sql);
    for (lead words = {.verb = at.verb}; ingot_scanning(&at); ingot_advance(&at)) {
        const ingot_token qualifier = ingot_skip_qualifiers(&at);
        const bool in_schema = schema == NULL || qualifier.kind == INGOT_TOKEN_END ||
                               ingot_token_spells(qualifier, schema);
        effect found = EFFECT_NONE;
        if (in_schema && ingot_token_spells(at.token, name)) {
            found = effect_of(&words, ingot_peek(&at));
        } else if (at.token.kind == INGOT_TOKEN_STRING && ingot_token_in(at.verb, "do call")) {
            found = EFFECT_MAY_CHANGE;
        }
        strongest = found > strongest ? found : strongest;
        follow(&words, &at);
    }
    return strongest;
}

/* The scanner stands at the last part of a name. */
static void note_name(effects_summary *summary, const lead *words, ingot_token schema,
                      const ingot_scanner *at)
{
    ingot_scope *scope = at->scope;
    const ingot_token next = ingot_peek(at);
    const effect what = effect_of(words, next);
    if (what > EFFECT_READS) {
        if (!ingot_at(at, "truncate refresh materialized view table only if not exists set")) {
            INGOT_PUSH(scope, summary->targets,
                       (effect_target){ingot_token_folded_name(scope, schema),
                                       ingot_token_folded_name(scope, at->token), what,
                                       ingot_token_in(words->last, "view")});
        }
    } else if (ingot_token_in(at->verb, "create") && ingot_token_in(words->last, "function")) {
        INGOT_PUSH(scope, summary->defined_functions, ingot_token_folded_name(scope, at->token));
    } else if (ingot_token_in(next, "(")) {
        const char *called = ingot_token_folded_name(scope, at->token);
        INGOT_PUSH(scope, summary->calls, called);
        if (words->parentheses == 0 && ingot_token_in(at->verb, "select")) {
            INGOT_PUSH(scope, summary->outer_calls, called);
        }
    }
}

effects_summary effects_summarize(ingot_scope *scope, const char *sql)
{
    effects_summary summary = {0};
    ingot_scanner at = ingot_scan(scope, sql);
    for (lead words = {.verb = at.verb}; ingot_scanning(&at); ingot_advance(&at)) {
        const ingot_token schema = ingot_skip_qualifiers(&at);
        if (ingot_token_is_name(at.token)) {
            note_name(&summary, &words, schema, &at);
        }
        summary.runs_code |= ingot_starts_statement(&at) && ingot_at(&at, "do call execute");
        words.parentheses += ingot_at(&at, "(") - ingot_at(&at, ")");
        follow(&words, &at);
    }
    return summary;
}

/* Moves from CREATE or ALTER to the word that says what it is about, such as TABLE. */
static void skip_to_object(ingot_scanner *at)
{
    ingot_advance(at);
    ingot_skip_any(at, "or replace global local temp temporary unlogged persistent");
}

/* Whether a CREATE or an ALTER is about an object that is made to hold a credential, and that
 * other users cannot read. */
static bool keeps_credentials(ingot_scanner at)
{
    skip_to_object(&at);
    if (!ingot_accept(&at, "role user")) {
        return ingot_at(&at, "secret subscription");
    }
    /* Anyone can read a role's settings. */
    return ingot_at(&at, "mapping") || !ingot_finish_statement(&at, "set");
}

static bool starts_stored_text(const ingot_scanner *at)
{
    if (ingot_at(at, "comment security")) {
        return ingot_token_in(ingot_peek(at), "on label");
    }
    return ingot_at(at, "create alter") && !keeps_credentials(*at);
}

/* The AS of a CREATE TABLE whose rows come from a query; otherwise an empty token. */
static ingot_token find_table_query(ingot_scanner at)
{
    const bool creates = ingot_at(&at, "create");
    skip_to_object(&at);
    return creates && ingot_at(&at, "table") && ingot_skip_to(&at, "as") ? at.token
                                                                         : (ingot_token){0};
}

/* The body of BEGIN ATOMIC has semicolons of its own, so it is taken to run to the text's end. */
static void finish_definition(ingot_scanner *at)
{
    const bool has_body = ingot_finish_statement(at, "atomic");
    while (has_body && ingot_scanning(at)) {
        ingot_advance(at);
    }
}

static void collect_stored_text(const char *sql, bool in_block, ingot_buffer *stored)
{
    ingot_scope *scope = stored->scope;
    bool opens_block = false;
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
        const ingot_token token = at.token;
        if (starts_stored_text(&at)) {
            if (ingot_token_in(find_table_query(at), "as")) {
                ingot_skip_to(&at, "as");
            } else {
                finish_definition(&at);
            }
            ingot_append_bytes(stored, token.start,
                               (size_t)(ingot_token_end(at.token) - token.start));
        } else if (in_block && ingot_at(&at, "execute")) {
            /* Any text of the block may go into the statement that it puts together. */
            ingot_append(stored, sql);
            return;
        } else if (opens_block && token.kind == INGOT_TOKEN_STRING) {
            const size_t quote = *token.start == '$' ? strcspn(token.start + 1, "$") + 2 : 1;
            collect_stored_text(ingot_copy_bytes(scope, token.start + quote, token.length - quote),
                                true, stored);
        }
        opens_block = !ingot_at(&at, ";") && (opens_block || (!in_block && ingot_at(&at, "do")));
    }
}

const char *effects_stored_text(ingot_scope *scope, const char *sql)
{
    ingot_buffer stored = ingot_new_buffer(scope);
    collect_stored_text(sql, false, &stored);
    return stored.length > 0 ? stored.text : NULL;
}

/* WITH DATA and WITH NO DATA are no part of the query, unlike WITH data AS (...). */
static bool starts_data_clause(ingot_scanner at)
{
    return ingot_accept(&at, "with") && ingot_accept(&at, "no data") && !ingot_at(&at, "as");
}

ingot_names effects_table_queries(ingot_scope *scope, const char *sql)
{
    ingot_names queries = {0};
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
        const ingot_token as = find_table_query(at);
        finish_definition(&at);
        if (!ingot_token_in(as, "as")) {
            continue;
        }
        ingot_scanner query = ingot_scan(scope, ingot_token_end(as));
        do {
            ingot_advance(&query);
        } while (query.token.start < at.token.start && !starts_data_clause(query));
        INGOT_PUSH(scope, queries, ingot_text_since(&query, ingot_token_end(as)));
    }
    return queries;
}
