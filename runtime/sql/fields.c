#include "sql/fields.h"

#include <ingot/tokens.h>

static bool is_integer(const ingot_scanner *at)
{
    /* A field may have such a name too, but then its type follows. */
    return ingot_at(at, "tinyint smallint integer int int2 int4 int8 bigint hugeint utinyint "
                        "usmallint uinteger ubigint uhugeint") &&
           !ingot_token_is_name(ingot_peek(at));
}

const char *fields_retype_integers(ingot_scope *scope, const char *type, const char *other)
{
    ingot_buffer retyped = ingot_new_buffer(scope);
    const char *copied = type;
    for (ingot_scanner at = ingot_scan(scope, type); ingot_scanning(&at); ingot_advance(&at)) {
        if (is_integer(&at)) {
            ingot_append_bytes(&retyped, copied, (size_t)(at.token.start - copied));
            ingot_append(&retyped, other);
            copied = ingot_token_end(at.token);
        }
    }
    ingot_append(&retyped, copied);
    return copied == type ? type : retyped.text;
}
