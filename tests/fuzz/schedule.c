/* Any text is refused, or is a schedule whose next time lies ahead. */
#include <stdlib.h>

/* NOLINTNEXTLINE(bugprone-suspicious-include): a plugin exports nothing to link with. */
#include "../../plugins/materializations/materialized_view/schedule.c"
#include "plugin/toolkit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    const char *text = ingot_copy_bytes(scope, (const char *)data, size);
    const moment now = {.time = 1775000000, .offset = 7200};
    schedule parsed;
    if (schedule_parse(scope, text, INGOT_NOWHERE, &parsed) == INGOT_OK &&
        schedule_wait(&parsed, now, now) <= 0) {
        abort();
    }
    ingot_close_scope(scope);
    return 0;
}
