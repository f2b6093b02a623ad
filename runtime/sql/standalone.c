#include "sql/standalone.h"

#include <ingot/tokens.h>

standalone standalone_kind(ingot_scope *scope, const char *sql)
{
    ingot_scanner at = ingot_scan(scope, sql);
    const bool is_upkeep = ingot_accept(&at, "vacuum checkpoint force reindex");
    if (!is_upkeep && !ingot_accept(&at, "create alter drop")) {
        return STANDALONE_NO;
    }
    bool forbids = is_upkeep || ingot_at(&at, "database tablespace system");
    forbids |= ingot_finish_statement(&at, "concurrently");
    /* A script of several statements is a transaction in any case. */
    if (!forbids || ingot_peek(&at).kind != INGOT_TOKEN_END) {
        return STANDALONE_NO;
    }
    return is_upkeep ? STANDALONE_UPKEEP : STANDALONE_CHANGE;
}
