/* The tokens of any text follow each other without a gap, and end where it does. */
#include <stdlib.h>

#include "plugin/toolkit.h"
#include "sql/lexer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    const char *text = ingot_copy_bytes(scope, (const char *)data, size);
    const char *at = text;
    for (ingot_token token = lexer_next(at); token.kind != INGOT_TOKEN_END;
         token = lexer_next(at)) {
        if (token.start != at || token.length == 0) {
            abort();
        }
        at = token_end(token);
    }
    if (at != text + strlen(text)) {
        abort();
    }
    lexer_fingerprint(scope, text);
    ingot_close_scope(scope);
    return 0;
}
