#include "capture/capture.h"

#include "capture/log.h"
#include "syntax/parse.h"

const ingot_capture postgres_capture = {
    .size = sizeof postgres_capture,
    .bind = postgres_bind,
    .inspect_view = postgres_inspect_stored_view,
    .inspect = postgres_inspect_logs,
    .mark = postgres_mark_logs,
    .list = postgres_list_logs,
    .hold = postgres_hold_logs,
    .analyze = postgres_analyze_log,
    .forget = postgres_forget_entries,
    .install = postgres_install_capture,
    .remove = postgres_remove_capture,
    .parse = postgres_parse_select,
};
