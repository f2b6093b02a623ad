/* The signatures of native functions. */
#include "plugin/functions_signature.h"
#include "plugin/toolkit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    signature parsed;
    const ingot_status status = signature_parse(
        scope, "fuzzed", ingot_copy_bytes(scope, (const char *)data, size), &parsed);
    if ((status == INGOT_OK) != (scope->error == NULL)) {
        __builtin_trap();
    }
    ingot_close_scope(scope);
    return 0;
}
