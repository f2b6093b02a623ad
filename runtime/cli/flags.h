/* Every flag of every command, and the reading of a command line. */
#pragma once

#include "cli/command.h"

typedef enum flag_kind {
    FLAG_SWITCH,
    FLAG_TEXT,
    FLAG_TIME,
    FLAG_COUNT,
    FLAG_INTEGER,
    FLAG_LIST
} flag_kind;

typedef struct flag {
    const char *name;
    char letter; /* 0 if it has no short form */
    flag_kind kind;
    const char *value; /* what help calls its value */
    const char *help;
} flag;

#define COMMON_FLAGS "project-dir target vars dialect json verbose quiet no-color help version"
#define SELECTION_FLAGS "select exclude include-tests"
#define BUILD_FLAGS                                                                                \
    SELECTION_FLAGS                                                                                \
    " full-refresh concurrency fail-fast no-audits retry drop-dependents adopt keep-staging"       \
    " start-cursor-ts end-cursor-ts start-cursor-int end-cursor-int max-microbatches"              \
    " allow-snapshot-full-refresh allow-snapshot-schema-change allow-published-ddl"

const flag *flag_find(const char *name);

/* Fills the call's `arguments` and `operands` as far as it can. `*chosen` is NULL when no command
 * is named. */
ingot_status flags_read(invocation *call, int count, char **words, const command **chosen);
