#include "sql/fields.h"

#include "sql/lexer.h"

static bool is_integer(ingot_token word)
{
    static const char *const names[] = {"TINYINT",   "SMALLINT", "INTEGER", "INT",     "INT2",
                                        "INT4",      "INT8",     "BIGINT",  "HUGEINT", "UTINYINT",
                                        "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"};
    bool found = false;
    for (size_t i = 0; i < INGOT_COUNT(names); i++) {
        found |= token_is(word, names[i]);
    }
    /* A field may be named so too, but then its type follows. */
    const ingot_token next = lexer_next_code(token_end(word));
    return found && next.kind != INGOT_TOKEN_WORD && next.kind != INGOT_TOKEN_QUOTED_NAME;
}

const char *fields_retype_integers(ingot_scope *scope, const char *type, const char *other)
{
    ingot_buffer retyped = ingot_new_buffer(scope);
    const char *copied = type;
    for (ingot_token token = lexer_next_code(type); token.kind != INGOT_TOKEN_END;
         token = lexer_next_code(token_end(token))) {
        if (is_integer(token)) {
            ingot_append_bytes(&retyped, copied, (size_t)(token.start - copied));
            ingot_append(&retyped, other);
            copied = token_end(token);
        }
    }
    ingot_append(&retyped, copied);
    return copied == type ? type : retyped.text;
}
