/* Any selector matches or is refused with an error. */
#include "compilation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    const char *text = ingot_copy_bytes(scope, (const char *)data, size);
    compile_sample(scope, "SELECT 1", "TABLE @relation", text);
    ingot_close_scope(scope);
    return 0;
}
