/* Statements that engines refuse inside a transaction, as far as their words tell. */
#pragma once

#include <ingot/toolkit.h>

typedef enum standalone {
    STANDALONE_NO,
    STANDALONE_UPKEEP, /* such as VACUUM: nothing that follows depends on it */
    STANDALONE_CHANGE, /* such as CREATE INDEX CONCURRENTLY */
} standalone;

standalone standalone_kind(ingot_scope *scope, const char *sql);
