/* What a file in commands/ defines, and what it is given. */
#pragma once

#include "base/error.h"
#include "report/console.h"

enum { EXIT_DONE = 0, EXIT_MODEL_FAILED = 1, EXIT_NOTHING_RUN = 2 };

typedef struct invocation {
    ingot_scope *scope;
    const struct command *command; /* NULL if none was named */
    ingot_value *arguments; /* the flags, with `_` for `-`; --select and --exclude are sequences */
    ingot_names operands;   /* the words after the command's name */
    ingot_names row_flags;  /* the keys of those arguments that have INGOT_CHOOSES_ROWS */
    console *console;
    diagnostics found;
} invocation;

typedef struct command {
    const char *name;
    const char *operands; /* for the usage line, such as "[DIR]"; NULL if it takes none */
    const char *summary;
    const char *details;   /* more for its --help; may be NULL */
    const char *flags;     /* those it takes beside the common ones, separated by spaces */
    uint32_t plugin_flags; /* it also takes the flags of plugins that have this INGOT_FOR_* trait */
    int (*run)(invocation *call);
    /* Is called with the error document when the command is refused, even for a usage error. May be
     * NULL. */
    void (*refused)(invocation *call, const ingot_value *document);
} command;

/* Prints the warnings and errors found so far and the scope's own error, as a document too under
 * --json. Returns EXIT_NOTHING_RUN. */
int command_refuse(invocation *call);

/* Checks the first operand against the words of `choices`, and that `least` to `most` follow it. */
ingot_status command_action(invocation *call, const char *choices, size_t least, size_t most,
                            const char **action);

/* Reads --format, which must be one of the words of `choices` and defaults to the first. --json
 * means "json". */
ingot_status command_format(invocation *call, const char *choices, const char **format);

/* Finds the project that --project-dir names, or else the nearest one upward. */
ingot_status command_find_root(const invocation *call, const char **directory);

/* Prints the warnings found so far, and forgets them. */
void command_show_warnings(invocation *call);

static inline bool command_has(const invocation *call, const char *key)
{
    return ingot_get_boolean(call->arguments, key, false);
}

/* Starts a command's JSON document, with its `version` and a `status` of "success". */
ingot_value *command_document(const invocation *call);
/* Prints the document under --json, and returns `status`. */
int command_answer(const invocation *call, const ingot_value *document, int status);
