#include "formats/mentions.h"

#include <ingot/tokens.h>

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

typedef struct finder {
    ingot_scope *scope;
    const char *sql;
    ingot_scanner at;
    INGOT_LIST(level) levels;
    ingot_names locals; /* the WITH queries in sight */
    mention_list found;
} finder;

/* Leaves the scanner at the last part of the name. */
static void read_mention(finder *self)
{
    ingot_scanner *at = &self->at;
    mention found = {.offset = (size_t)(at->token.start - self->sql)};
    INGOT_PUSH(self->scope, found.parts, ingot_token_folded_name(self->scope, at->token));
    while (ingot_token_in(ingot_peek(at), ".") &&
           ingot_token_is_name(ingot_token_after(self->scope, ingot_peek(at)))) {
        ingot_advance(at);
        ingot_advance(at);
        INGOT_PUSH(self->scope, found.parts, ingot_token_folded_name(self->scope, at->token));
    }
    found.length = (size_t)(ingot_token_end(at->token) - self->sql) - found.offset;
    found.is_call = ingot_token_in(ingot_peek(at), "(");
    if (found.parts.count > 1 || !ingot_contains(&self->locals, found.parts.items[0])) {
        INGOT_PUSH(self->scope, self->found, found);
    }
}

static void finish_definition(finder *self, level *here)
{
    if (here->defining != NULL) {
        INGOT_PUSH(self->scope, self->locals, here->defining);
        here->defining = NULL;
    }
}

/* Follows a word that opens or ends a clause. False for any other. */
static bool read_keyword(finder *self, level *here)
{
    static const char ends_from[] = "where group having window qualify order limit offset fetch "
                                    "union except intersect values select";
    const ingot_token token = self->at.token;
    const bool is_first = self->at.previous.length == 0 || ingot_token_in(self->at.previous, "(");
    const bool opens_from = ingot_token_in(token, "from") &&
                            !ingot_token_in(self->at.previous, "distinct") &&
                            (here->is_query || (is_first && !here->is_trim));
    if (opens_from || (ingot_token_in(token, "join") && here->clause == IN_FROM)) {
        here->clause = IN_FROM;
    } else if (ingot_token_in(token, "with") && is_first) {
        here->clause = IN_WITH;
    } else if (ingot_token_in(token, ends_from)) {
        here->clause = IN_OTHER;
    } else {
        return false;
    }
    finish_definition(self, here);
    here->is_query |= here->clause != IN_OTHER || ingot_token_in(token, "select");
    here->expects_name = here->clause != IN_OTHER;
    return true;
}

static void read_name(finder *self, level *here)
{
    if (ingot_token_in(self->at.token, "recursive") && here->clause == IN_WITH) {
        here->is_recursive = true;
    } else if (here->clause == IN_WITH) {
        here->expects_name = false;
        here->defining = ingot_token_folded_name(self->scope, self->at.token);
        if (here->is_recursive) {
            finish_definition(self, here);
        }
    } else if (!ingot_at(&self->at, "lateral only")) {
        here->expects_name = false;
        read_mention(self);
    }
}

static void read_token(finder *self)
{
    level *here = &self->levels.items[self->levels.count - 1];
    const ingot_token token = self->at.token;
    if (ingot_token_nesting(token) > 0) {
        /* Where a table is expected, a bracket may open either a join or a query. */
        const bool opens_table = here->clause == IN_FROM && here->expects_name;
        here->expects_name = false;
        INGOT_PUSH(self->scope, self->levels,
                   (level){.clause = opens_table ? IN_FROM : IN_OTHER,
                           .expects_name = opens_table,
                           .is_trim = ingot_token_in(self->at.previous, "trim"),
                           .outer_locals = self->locals.count});
    } else if (ingot_token_nesting(token) < 0) {
        self->locals.count = here->outer_locals;
        self->levels.count -= self->levels.count > 1;
    } else if (ingot_token_in(token, ",")) {
        finish_definition(self, here);
        here->expects_name = here->clause != IN_OTHER;
    } else if (!ingot_token_is_name(token)) {
        here->expects_name = false;
    } else if (!ingot_token_in(self->at.previous, ".") && !read_keyword(self, here) &&
               here->expects_name) {
        read_name(self, here);
    }
}

mention_list mentions_find(ingot_scope *scope, const char *sql)
{
    finder self = {.scope = scope, .sql = sql, .at = ingot_scan(scope, sql)};
    INGOT_PUSH(scope, self.levels, (level){0});
    for (; ingot_scanning(&self.at); ingot_advance(&self.at)) {
        read_token(&self);
    }
    return self.found;
}
