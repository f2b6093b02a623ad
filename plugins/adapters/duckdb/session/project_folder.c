#include "session/project_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *duckdb_project_path(ingot_scope *scope, const ingot_settings *settings,
                                const char *path)
{
    return path[0] == '/' ? ingot_copy(scope, path)
                          : ingot_format(scope, "%s/%s", settings->project_directory, path);
}

static void go_back(void *descriptor)
{
    const int folder = *(int *)descriptor;
    const int ignored = fchdir(folder); /* nothing can be done about a folder that is closed now */
    (void)ignored;
    close(folder);
}

/* DuckDB has no setting for this: it tries the working folder before its search path, and writes
 * nowhere else. Only the first connection changes the folder, so only that one changes it back. */
ingot_status duckdb_enter_project(ingot_scope *scope, const ingot_settings *settings)
{
    struct stat here;
    struct stat there;

    if (stat(".", &here) == 0 && stat(settings->project_directory, &there) == 0 &&
        here.st_dev == there.st_dev && here.st_ino == there.st_ino) {
        return INGOT_OK;
    }
    int *way_back = INGOT_NEW(scope, int);
    *way_back = open(".", O_PATH | O_CLOEXEC);
    if (*way_back >= 0) {
        ingot_on_close(scope, go_back, way_back);
    }
    return chdir(settings->project_directory) == 0
               ? INGOT_OK
               : ingot_fail(scope, "connection_failed", "cannot enter \"%s\": %s",
                            settings->project_directory, strerror(errno));
}
