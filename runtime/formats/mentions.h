/* Finds the tables that a query names, for tools whose SQL has no marked references. */
#pragma once

#include <ingot/toolkit.h>

typedef struct mention {
    size_t offset;
    size_t length;
    ingot_names parts; /* between the dots, without quotes; in lower case unless quoted */
    bool is_call;      /* a table function */
} mention;

typedef INGOT_LIST(mention) mention_list;

/* The names in FROM clauses, in order, but for those of the query's own WITH clauses. */
mention_list mentions_find(ingot_scope *scope, const char *sql);
