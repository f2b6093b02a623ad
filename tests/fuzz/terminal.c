/* Whatever the bytes, cleaned text holds no control character and needs no second cleaning. */
#include <stdlib.h>

#include "plugin/toolkit.h"
#include "report/terminal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    const char *line =
        terminal_clean_line(scope, ingot_copy_bytes(scope, (const char *)data, size));
    for (const unsigned char *at = (const unsigned char *)line; *at != '\0'; at++) {
        if (at[0] < 0x20 || at[0] == 0x7F || (at[0] == 0xC2 && at[1] < 0xA0)) {
            abort();
        }
    }
    if (terminal_clean_line(scope, line) != line ||
        terminal_width(terminal_cut(scope, line, 10)) > 10) {
        abort();
    }
    ingot_close_scope(scope);
    return 0;
}
