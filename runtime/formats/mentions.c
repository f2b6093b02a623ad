#include "formats/mentions.h"

#include "base/text.h"
#include "sql/lexer.h"

typedef enum clause { IN_OTHER, IN_WITH, IN_FROM } clause;

/* The query, or what stands in one pair of brackets. */
typedef struct level {
    clause clause;
    bool expects_name; /* of a table in FROM, or of a query in WITH */
    bool is_query;     /* so FROM opens a clause, as it does not in EXTRACT(day FROM x) */
    bool is_trim;      /* whose arguments may start with FROM, as a query of DuckDB's may */
    bool is_recursive;
    const char *defining; /* the WITH query at hand, which its own body cannot see */
    size_t outer_locals;
} level;

typedef struct scanner {
    ingot_scope *scope;
    const char *sql;
    ingot_token previous;
    ingot_token token;
    INGOT_LIST(level) levels;
    ingot_names locals; /* the WITH queries in sight */
    mention_list found;
} scanner;

static bool is_name(ingot_token token)
{
    return token.kind == INGOT_TOKEN_WORD ||
           (token.kind == INGOT_TOKEN_QUOTED_NAME && !token.unterminated);
}

static bool is_one_of(ingot_token token, const char *const *words)
{
    for (; *words != NULL; words++) {
        if (token_is(token, *words)) {
            return true;
        }
    }
    return false;
}

static const char *name_of(ingot_scope *scope, ingot_token token)
{
    if (token.kind == INGOT_TOKEN_WORD) {
        return text_lower(scope, ingot_copy_bytes(scope, token.start, token.length));
    }
    ingot_buffer name = ingot_new_buffer(scope);
    for (size_t i = 1; i + 1 < token.length; i += token.start[i] == '"' ? 2 : 1) {
        ingot_append_bytes(&name, token.start + i, 1);
    }
    return name.text;
}

static void read_mention(scanner *self)
{
    mention found = {.offset = (size_t)(self->token.start - self->sql)};
    INGOT_PUSH(self->scope, found.parts, name_of(self->scope, self->token));
    ingot_token next = lexer_next_code(token_end(self->token));
    while (token_is(next, ".") && is_name(lexer_next_code(token_end(next)))) {
        self->token = lexer_next_code(token_end(next));
        INGOT_PUSH(self->scope, found.parts, name_of(self->scope, self->token));
        next = lexer_next_code(token_end(self->token));
    }
    found.length = (size_t)(token_end(self->token) - self->sql) - found.offset;
    found.is_call = token_is(next, "(");
    if (found.parts.count > 1 || !ingot_contains(&self->locals, found.parts.items[0])) {
        INGOT_PUSH(self->scope, self->found, found);
    }
}

static void finish_definition(scanner *self, level *here)
{
    if (here->defining != NULL) {
        INGOT_PUSH(self->scope, self->locals, here->defining);
        here->defining = NULL;
    }
}

/* Follows a word that opens or ends a clause. False for any other. */
static bool read_keyword(scanner *self, level *here)
{
    static const char *const ends_from[] = {"where",  "group",     "having", "window", "qualify",
                                            "order",  "limit",     "offset", "fetch",  "union",
                                            "except", "intersect", "values", "select", NULL};
    const ingot_token token = self->token;
    const bool is_first = self->previous.length == 0 || token_is(self->previous, "(");
    const bool opens_from = token_is(token, "from") && !token_is(self->previous, "distinct") &&
                            (here->is_query || (is_first && !here->is_trim));
    if (opens_from || (token_is(token, "join") && here->clause == IN_FROM)) {
        here->clause = IN_FROM;
    } else if (token_is(token, "with") && is_first) {
        here->clause = IN_WITH;
    } else if (is_one_of(token, ends_from)) {
        here->clause = IN_OTHER;
    } else {
        return false;
    }
    finish_definition(self, here);
    here->is_query |= here->clause != IN_OTHER || token_is(token, "select");
    here->expects_name = here->clause != IN_OTHER;
    return true;
}

static void read_name(scanner *self, level *here)
{
    if (token_is(self->token, "recursive") && here->clause == IN_WITH) {
        here->is_recursive = true;
    } else if (here->clause == IN_WITH) {
        here->expects_name = false;
        here->defining = name_of(self->scope, self->token);
        if (here->is_recursive) {
            finish_definition(self, here);
        }
    } else if (!token_is(self->token, "lateral") && !token_is(self->token, "only")) {
        here->expects_name = false;
        read_mention(self);
    }
}

static void read_token(scanner *self)
{
    level *here = &self->levels.items[self->levels.count - 1];
    const ingot_token token = self->token;
    if (token_is(token, "(") || token_is(token, "[") || token_is(token, "{")) {
        /* Where a table is due, a bracket may open a join as well as a query. */
        const bool opens_table = here->clause == IN_FROM && here->expects_name;
        here->expects_name = false;
        INGOT_PUSH(self->scope, self->levels,
                   (level){.clause = opens_table ? IN_FROM : IN_OTHER,
                           .expects_name = opens_table,
                           .is_trim = token_is(self->previous, "trim"),
                           .outer_locals = self->locals.count});
    } else if (token_is(token, ")") || token_is(token, "]") || token_is(token, "}")) {
        self->locals.count = here->outer_locals;
        self->levels.count -= self->levels.count > 1;
    } else if (token_is(token, ",")) {
        finish_definition(self, here);
        here->expects_name = here->clause != IN_OTHER;
    } else if (!is_name(token)) {
        here->expects_name = false;
    } else if (!token_is(self->previous, ".") && !read_keyword(self, here) && here->expects_name) {
        read_name(self, here);
    }
}

mention_list mentions_find(ingot_scope *scope, const char *sql)
{
    scanner self = {
        .scope = scope, .sql = sql, .previous.start = sql, .token = lexer_next_code(sql)};
    INGOT_PUSH(scope, self.levels, (level){0});
    while (self.token.kind != INGOT_TOKEN_END) {
        read_token(&self);
        self.previous = self.token;
        self.token = lexer_next_code(token_end(self.token));
    }
    return self.found;
}
