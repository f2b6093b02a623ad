/* Reads a command line. */
#pragma once

#include "cli/flag_table.h"

#define SELECTION_FLAGS "select exclude include-tests"
#define BUILD_FLAGS                                                                                \
    SELECTION_FLAGS                                                                                \
    " full-refresh concurrency fail-fast no-audits retry drop-dependents adopt keep-staging"       \
    " start-cursor-ts end-cursor-ts start-cursor-int end-cursor-int"                               \
    " allow-snapshot-full-refresh allow-published-ddl"

/* Fills in the call's `command`, `arguments` and `operands`, as far as it can even on an error.
 * `known` gets the flags that --help should list. */
ingot_status flags_read(invocation *call, int count, char **words, flag_table *known);
