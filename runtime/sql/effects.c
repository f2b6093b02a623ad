#include "sql/effects.h"

#include <strings.h>

#include "base/text.h"
#include "sql/lexer.h"

static ingot_token after(ingot_token token)
{
    return lexer_next_code(token_end(token));
}

/* `words` are separated by spaces. */
static bool is_among(ingot_token token, const char *words)
{
    while (token.kind == INGOT_TOKEN_WORD && *words != '\0') {
        const size_t length = strcspn(words, " ");
        if (length == token.length && strncasecmp(token.start, words, length) == 0) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

static bool is_name(ingot_token token)
{
    return token.kind == INGOT_TOKEN_WORD || token.kind == INGOT_TOKEN_QUOTED_NAME;
}

static bool spells(ingot_token token, const char *name)
{
    if (token.kind != INGOT_TOKEN_QUOTED_NAME) {
        return token_is(token, name);
    }
    const char *at = token.start + 1;
    for (; at < token_end(token) - 1 && *at == *name; name++) {
        at += *at == '"' ? 2 : 1;
    }
    return at == token_end(token) - 1 && *name == '\0';
}

/* The words of one statement that lead up to a name. */
typedef struct lead {
    ingot_token verb;
    ingot_token last; /* without those that only qualify it, such as ONLY */
    ingot_token before_last;
    bool is_conditional; /* IF NOT EXISTS */
    bool or_replace;
} lead;

static effect effect_of_definition(const lead *words)
{
    if (token_is(words->verb, "drop")) {
        return is_among(words->last, "table view") || token_is(words->last, ",") ? EFFECT_DROPS
                                                                                 : EFFECT_NONE;
    }
    if (token_is(words->verb, "alter")) {
        if (token_is(words->before_last, "rename") && token_is(words->last, "to")) {
            return EFFECT_REPLACES;
        }
        return is_among(words->last, "table view") ? EFFECT_MAY_CHANGE : EFFECT_READS;
    }
    if ((token_is(words->before_last, "partition") && token_is(words->last, "of")) ||
        token_is(words->before_last, "inherits")) {
        return EFFECT_MAY_CHANGE;
    }
    /* After AS, TABLE starts a query. */
    if (!is_among(words->last, "table view") || token_is(words->before_last, "as")) {
        return EFFECT_READS;
    }
    return words->is_conditional ? EFFECT_MAY_CREATE
           : words->or_replace   ? EFFECT_REPLACES
                                 : EFFECT_CHANGES;
}

static effect effect_of(const lead *words, ingot_token next)
{
    if (is_among(words->verb, "create alter drop")) {
        return effect_of_definition(words);
    }
    const bool is_target =
        is_among(words->verb, "truncate refresh") || is_among(words->last, "into") ||
        (token_is(words->last, "update") && !is_among(words->before_last, "for key")) ||
        (token_is(words->last, "from") && token_is(words->before_last, "delete")) ||
        (token_is(words->last, "copy") && !token_is(next, "to"));
    return is_target ? EFFECT_CHANGES : EFFECT_READS;
}

static void follow(lead *words, ingot_token token)
{
    if (token_is(token, ";")) {
        *words = (lead){.verb = after(token)};
    } else if (is_among(token, "only if not exists")) {
        words->is_conditional |= token_is(token, "not") && token_is(after(token), "exists");
    } else {
        words->or_replace |= token_is(words->last, "or") && token_is(token, "replace");
        words->before_last = words->last;
        words->last = token;
    }
}

effect effects_on(const char *sql, const char *schema, const char *name)
{
    if (strchr(name, '"') == NULL && strcasestr(sql, name) == NULL) {
        return EFFECT_NONE;
    }
    effect strongest = EFFECT_NONE;
    lead words = {.verb = lexer_next_code(sql)};
    for (ingot_token token = words.verb; token.kind != INGOT_TOKEN_END; token = after(token)) {
        bool in_schema = true;
        while (is_name(token) && token_is(after(token), ".")) {
            in_schema = schema == NULL || spells(token, schema);
            token = after(after(token));
        }
        effect found = EFFECT_NONE;
        if (in_schema && is_name(token) && spells(token, name)) {
            found = effect_of(&words, after(token));
        } else if (token.kind == INGOT_TOKEN_STRING && is_among(words.verb, "do call")) {
            found = EFFECT_MAY_CHANGE;
        }
        strongest = found > strongest ? found : strongest;
        follow(&words, token);
    }
    return strongest;
}

static const char *unquote(ingot_scope *scope, ingot_token name)
{
    if (name.kind != INGOT_TOKEN_QUOTED_NAME) {
        return text_lower(scope, ingot_copy_bytes(scope, name.start, name.length));
    }
    ingot_buffer plain = ingot_new_buffer(scope);
    for (const char *at = name.start + 1; at < token_end(name) - 1; at += *at == '"' ? 2 : 1) {
        ingot_append_bytes(&plain, at, 1);
    }
    return plain.text;
}

/* `depth` counts the brackets around the name. */
static void note_name(ingot_scope *scope, effects_summary *summary, const lead *words,
                      ingot_token schema, ingot_token name, int depth)
{
    const ingot_token next = after(name);
    const effect what = effect_of(words, next);
    if (what > EFFECT_READS) {
        if (!is_among(name, "truncate refresh materialized view table only if not exists set")) {
            INGOT_PUSH(scope, summary->targets,
                       (effect_target){is_name(schema) ? unquote(scope, schema) : NULL,
                                       unquote(scope, name), what, token_is(words->last, "view")});
        }
    } else if (token_is(words->verb, "create") && token_is(words->last, "function")) {
        INGOT_PUSH(scope, summary->defined_functions, unquote(scope, name));
    } else if (token_is(next, "(")) {
        INGOT_PUSH(scope, summary->calls, unquote(scope, name));
        if (depth == 0 && token_is(words->verb, "select")) {
            INGOT_PUSH(scope, summary->outer_calls, unquote(scope, name));
        }
    }
}

effects_summary effects_summarize(ingot_scope *scope, const char *sql)
{
    effects_summary summary = {0};
    lead words = {.verb = lexer_next_code(sql)};
    int depth = 0;
    for (ingot_token token = words.verb; token.kind != INGOT_TOKEN_END; token = after(token)) {
        ingot_token schema = {.kind = INGOT_TOKEN_END};
        while (is_name(token) && token_is(after(token), ".")) {
            schema = token;
            token = after(after(token));
        }
        if (is_name(token)) {
            note_name(scope, &summary, &words, schema, token, depth);
        }
        summary.runs_code |= token.start == words.verb.start && is_among(token, "do call execute");
        depth += token_is(token, "(") - token_is(token, ")");
        follow(&words, token);
    }
    return summary;
}

/* The word that says what a CREATE or an ALTER is about, such as TABLE. */
static ingot_token object_of(ingot_token verb)
{
    do {
        verb = after(verb);
    } while (is_among(verb, "or replace global local temp temporary unlogged persistent"));
    return verb;
}

/* Whether it is about something that is made to hold a credential, and is closed to others. */
static bool keeps_credentials(ingot_token verb)
{
    ingot_token token = object_of(verb);
    if (!is_among(token, "role user")) {
        return is_among(token, "secret subscription");
    }
    /* Anyone can read a role's settings. */
    const bool is_mapping = token_is(after(token), "mapping");
    while (token.kind != INGOT_TOKEN_END && !token_is(token, ";") && !token_is(token, "set")) {
        token = after(token);
    }
    return is_mapping || !token_is(token, "set");
}

static bool starts_stored_text(ingot_token token)
{
    if (is_among(token, "comment security")) {
        return is_among(after(token), "on label");
    }
    return is_among(token, "create alter") && !keeps_credentials(token);
}

/* The AS of a CREATE TABLE whose rows come from a query; otherwise, some other token. */
static ingot_token find_table_query(ingot_token verb)
{
    ingot_token token = object_of(verb);
    if (!token_is(verb, "create") || !token_is(token, "table")) {
        return verb;
    }
    for (int depth = 0; token.kind != INGOT_TOKEN_END && !token_is(token, ";") &&
                        (depth > 0 || !token_is(token, "as"));
         token = after(token)) {
        depth += token_is(token, "(") - token_is(token, ")");
    }
    return token;
}

/* The body of BEGIN ATOMIC has semicolons of its own. */
static ingot_token end_of_statement(ingot_token token)
{
    bool in_body = false;
    for (; token.kind != INGOT_TOKEN_END && (in_body || !token_is(token, ";"));
         token = after(token)) {
        in_body |= token_is(token, "atomic");
    }
    return token;
}

static void collect_stored_text(const char *sql, bool in_block, ingot_buffer *stored)
{
    bool opens_block = false;
    for (ingot_token token = lexer_next_code(sql); token.kind != INGOT_TOKEN_END;
         token = after(token)) {
        if (starts_stored_text(token)) {
            const char *start = token.start;
            const ingot_token as = find_table_query(token);
            token = token_is(as, "as") ? as : end_of_statement(token);
            ingot_append_bytes(stored, start, (size_t)(token_end(token) - start));
        } else if (in_block && token_is(token, "execute")) {
            /* Any text of the block may go into the statement that it puts together. */
            ingot_append(stored, sql);
            return;
        } else if (opens_block && token.kind == INGOT_TOKEN_STRING) {
            const size_t quote = *token.start == '$' ? strcspn(token.start + 1, "$") + 2 : 1;
            collect_stored_text(
                ingot_copy_bytes(stored->scope, token.start + quote, token.length - quote), true,
                stored);
        }
        opens_block =
            !token_is(token, ";") && (opens_block || (!in_block && token_is(token, "do")));
    }
}

const char *effects_stored_text(ingot_scope *scope, const char *sql)
{
    ingot_buffer stored = ingot_new_buffer(scope);
    collect_stored_text(sql, false, &stored);
    return stored.length > 0 ? stored.text : NULL;
}

ingot_names effects_table_queries(ingot_scope *scope, const char *sql)
{
    ingot_names queries = {0};
    for (ingot_token token = lexer_next_code(sql); token.kind != INGOT_TOKEN_END;
         token = after(token)) {
        const ingot_token as = find_table_query(token);
        token = end_of_statement(token);
        if (!token_is(as, "as")) {
            continue;
        }
        /* WITH DATA and WITH NO DATA are no part of the query. */
        ingot_token end = after(after(as));
        while (end.start < token.start &&
               !(token_is(end, "with") && is_among(after(end), "no data") &&
                 !token_is(after(after(end)), "as"))) {
            end = after(end);
        }
        INGOT_PUSH(scope, queries,
                   ingot_copy_bytes(scope, token_end(as), (size_t)(end.start - token_end(as))));
    }
    return queries;
}
