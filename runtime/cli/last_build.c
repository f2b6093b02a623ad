#include "cli/last_build.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/value.h"
#include "report/results.h"
#include "report/terminal.h"

#define SET_ASIDE_FILE "target/.earlier_results.json"
/* This file exists from the start of the first model until the results are written. */
#define UNFINISHED_FILE "target/.unfinished"

static ingot_status write_results(ingot_scope *scope, const char *root, const ingot_value *document)
{
    const char *json = terminal_clean_json(scope, value_to_public_json(scope, document));
    return file_write(scope, path_join(scope, root, RESULTS_FILE),
                      ingot_format(scope, "%s\n", json));
}

void last_build_refuse(ingot_scope *scope, const char *root, const ingot_value *document)
{
    const char *aside = path_join(scope, root, SET_ASIDE_FILE);
    ingot_error *earlier = scope->error;
    /* If results are already set aside, no build has run since, and RESULTS_FILE holds nothing
     * worth keeping. */
    if (!file_exists(aside)) {
        (void)rename(path_join(scope, root, RESULTS_FILE), aside);
    }
    write_results(scope, root, document);
    scope->error = earlier;
}

void last_build_begin(ingot_scope *scope, const char *root)
{
    const ingot_error *unfinished =
        INGOT_MAKE(scope, ingot_error, .code = "unfinished",
                   .message = "the build is still running, or was cut off");
    last_build_refuse(scope, root, results_of_errors(scope, &(error_list){&unfinished, 1, 0}));
}

bool last_build_mark_running(ingot_scope *scope, const char *root)
{
    const char *mark = path_join(scope, root, UNFINISHED_FILE);
    const bool was_marked = file_exists(mark);
    file_write(scope, mark, "");
    scope->error = NULL;
    return was_marked;
}

void last_build_unmark(ingot_scope *scope, const char *root)
{
    unlink(path_join(scope, root, UNFINISHED_FILE));
}

ingot_status last_build_finish(ingot_scope *scope, const char *root, const ingot_value *document)
{
    INGOT_TRY(write_results(scope, root, document));
    unlink(path_join(scope, root, SET_ASIDE_FILE));
    last_build_unmark(scope, root);
    return INGOT_OK;
}

ingot_status last_build_read(ingot_scope *scope, const char *root, ingot_value **document,
                             bool *superseded)
{
    if (file_exists(path_join(scope, root, UNFINISHED_FILE))) {
        return ingot_fail(scope, "usage",
                          "the last build was cut off, and left no results to retry");
    }
    *superseded = file_exists(path_join(scope, root, SET_ASIDE_FILE));
    return results_read(scope, root, *superseded ? SET_ASIDE_FILE : RESULTS_FILE, document);
}
