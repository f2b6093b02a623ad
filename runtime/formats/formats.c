#include "formats/formats.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"

static bool is_root(ingot_scope *scope, const char *directory)
{
    return file_exists(path_join(scope, directory, "ingot.toml"));
}

ingot_status formats_find_root(ingot_scope *scope, const char *given, const char **directory)
{
    char *resolved = realpath(given != NULL ? given : ".", NULL);
    if (resolved == NULL) {
        ingot_fail(scope, "no_project", "cannot open the folder \"%s\"",
                   given != NULL ? given : ".");
        return ingot_detail(scope, "%s", strerror(errno));
    }
    const char *start = ingot_copy(scope, resolved);
    free(resolved);

    const char *candidate = start;
    while (!is_root(scope, candidate)) {
        if (given != NULL || ingot_equal(candidate, "/")) {
            ingot_fail(scope, "no_project", "no ingot.toml in \"%s\"%s", start,
                       given != NULL ? "" : " or above it");
            return ingot_hint(scope, "name the project's folder with --project-dir, or start a "
                                     "project with `ingot init`");
        }
        candidate = path_directory(scope, candidate);
    }
    *directory = candidate;
    return INGOT_OK;
}

project *formats_read_settings(ingot_scope *scope, const project_request *request,
                               diagnostics *found)
{
    return project_read_settings(scope, request, found);
}

void formats_read_definitions(ingot_scope *scope, const project_request *request, project *self,
                              python *interpreter, diagnostics *found)
{
    (void)request;
    (void)interpreter;
    project_read_definitions(scope, self, found);
}
