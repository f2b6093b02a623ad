/* Recognises the SQL that plainly means the same in two dialects, and so needs no translation. */
#pragma once

#include <ingot/toolkit.h>

typedef struct dialect_pair {
    const char *from; /* what the SQL is written in */
    const char *to;   /* what its engine speaks */
} dialect_pair;

typedef enum sql_form {
    FORM_QUERY,
    FORM_ITEMS, /* one or more expressions, as they would follow SELECT */
} sql_form;

/* If it is not portable, `doubt` is the first token that may mean something else. */
bool portable_check(ingot_scope *scope, dialect_pair dialects, sql_form form, const char *sql,
                    ingot_token *doubt);
