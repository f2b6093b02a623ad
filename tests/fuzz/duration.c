/* A duration that is accepted is never negative, as it would be after an overflow. */
#include <stdlib.h>

#include "base/clock.h"
#include "plugin/toolkit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    ingot_duration duration;
    if (duration_parse(ingot_copy_bytes(scope, (const char *)data, size), &duration) &&
        duration_milliseconds(duration) < 0) {
        abort();
    }
    ingot_close_scope(scope);
    return 0;
}
