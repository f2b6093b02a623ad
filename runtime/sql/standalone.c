#include "sql/standalone.h"

#include "sql/lexer.h"

#include <ingot/tokens.h>

standalone standalone_kind(const char *sql)
{
    const ingot_token verb = lexer_next_code(sql);
    const bool is_upkeep = ingot_token_in(verb, "vacuum checkpoint force reindex");
    if (!is_upkeep && !ingot_token_in(verb, "create alter drop")) {
        return STANDALONE_NO;
    }
    ingot_token token = lexer_next_code(token_end(verb));
    bool forbids = is_upkeep || ingot_token_in(token, "database tablespace system");
    for (; token.kind != INGOT_TOKEN_END && !token_is(token, ";");
         token = lexer_next_code(token_end(token))) {
        forbids |= token_is(token, "concurrently");
    }
    /* A script of several statements is a transaction in any case. */
    if (!forbids || lexer_next_code(token_end(token)).kind != INGOT_TOKEN_END) {
        return STANDALONE_NO;
    }
    return is_upkeep ? STANDALONE_UPKEEP : STANDALONE_CHANGE;
}
