#include "session/library.h"

#include "session/project_folder.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#define FILE_NAME "libduckdb.so"
#define VARIABLE "INGOT_DUCKDB_LIBRARY"
#define VERSION "1.5.6-r.1"
#ifdef __aarch64__
#define PACKAGE "@duckdb/node-bindings-linux-arm64"
#else
#define PACKAGE "@duckdb/node-bindings-linux-x64"
#endif

/* This plugin is <prefix>/lib/ingot/plugins/duckdb.so. */
static const char *installed_path(ingot_scope *scope)
{
    Dl_info plugin = {0};
    if (dladdr((void *)installed_path, &plugin) == 0) {
        return FILE_NAME;
    }
    return ingot_format(scope, "%s/" FILE_NAME,
                        dirname(dirname(ingot_copy(scope, plugin.dli_fname))));
}

/* A library that the user named is never passed over for another. */
static const char *choose_library(ingot_scope *scope, const ingot_settings *settings,
                                  const ingot_value *options)
{
    const char *named = ingot_get_text(options, "library", NULL);
    if (named != NULL) {
        return strchr(named, '/') != NULL ? duckdb_project_path(scope, settings, named) : named;
    }
    named = getenv(VARIABLE);
    if (named != NULL && *named != '\0') {
        return named;
    }
    const char *installed = installed_path(scope);
    return access(installed, F_OK) == 0 ? installed : FILE_NAME;
}

ingot_status duckdb_load_library(ingot_scope *scope, const ingot_settings *settings,
                                 const ingot_value *options, adbc_driver *driver)
{
    const char *library = choose_library(scope, settings, options);
    if (adbc_load(scope, library, "duckdb_adbc_init", driver) == INGOT_OK) {
        return INGOT_OK;
    }
    const char *cause = scope->error->message;
    ingot_fail_at(scope, ingot_place_of(options, "library"), "library_missing",
                  "cannot load DuckDB's library \"%s\"", library);
    ingot_set_detail(scope, cause);
    return ingot_hint(scope,
                      "run cmake/fetch-duckdb in Ingot's source tree. Or `npm pack " PACKAGE
                      "@" VERSION "` downloads an archive that holds "
                      "package/" FILE_NAME "; save that as %s, or name it in the connection's "
                      "`library` or in " VARIABLE,
                      installed_path(scope));
}
