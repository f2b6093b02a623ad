/* The duckdb adapter, and beside it the filesystem adapter, which writes its files with DuckDB. */
#include "filesystem/adapter.h"
#include "catalog/keys.h"
#include "change/foresee.h"
#include "change/publish.h"
#include "change/write.h"
#include "operations.h"
#include "session/library.h"
#include "syntax/parse.h"
#include "transfer/sources.h"

#include "session/project_folder.h"

static const ingot_option connection_options[] = {
    INGOT_OPTION("database", INGOT_OPTION_TEXT, .required = true,
                 .help = "The database file, from the project's root; or :memory:."),
    DUCKDB_LIBRARY_OPTION,
    INGOT_OPTION("threads", INGOT_OPTION_INTEGER, .help = "DuckDB's threads, for all models."),
    INGOT_OPTION("memory_limit", INGOT_OPTION_TEXT,
                 .help = "What DuckDB may use before it spills to disk, such as 2GB."),
    INGOT_OPTION("temp_directory", INGOT_OPTION_TEXT,
                 .help = "Where DuckDB spills to, from the project's root."),
    INGOT_OPTION("storage_version", INGOT_OPTION_TEXT,
                 .help = "The oldest DuckDB that must read the file, such as v1.2.0."),
    INGOT_END_OF_OPTIONS,
};

static ingot_status open_database(ingot_scope *scope, const ingot_settings *settings,
                                  const ingot_value *options, void **database)
{
    const char *file = ingot_get_text(options, "database", "");
    if (*file == '\0') {
        ingot_fail(scope, "invalid_connection", "DuckDB needs a connection that names its file");
        return ingot_hint(scope, "add [connections.main] with database = \"warehouse.duckdb\"");
    }
    const char *path =
        ingot_equal(file, ":memory:") ? NULL : duckdb_project_path(scope, settings, file);
    if (path != NULL && strchr(path, '?') != NULL) {
        ingot_fail(scope, "invalid_connection", "DuckDB cannot keep a database at \"%s\"", path);
        return ingot_hint(scope, "choose a path without \"?\", which DuckDB takes for a URL's");
    }
    INGOT_TRY(duckdb_new_database(scope, settings, options, path, (duckdb_database **)database));
    const ingot_status status = duckdb_enter_project(scope, settings);
    if (status != INGOT_OK) {
        duckdb_close(*database);
    }
    return status;
}

static const ingot_adapter duckdb = {
    .size = sizeof duckdb,
    .name = "duckdb",
    .summary = "A DuckDB file, with CSV, Parquet and JSON files as sources.",
    .default_schema = "main",
    .capabilities = INGOT_CAN_QUERY | INGOT_CAN_INDEX | INGOT_CAN_UPDATE | INGOT_CAN_READ_FILES |
                    INGOT_IGNORES_CASE,
    .connection_options = connection_options,
    .read_files = duckdb_read_files,
    .files = &duckdb_file_reader,
    DUCKDB_COMMON_OPERATIONS,

    .open = open_database,
    .close = duckdb_close,
    .connect = duckdb_connect,
    .disconnect = duckdb_disconnect,
    .begin = duckdb_begin,
    .commit = duckdb_commit,
    .rollback = duckdb_rollback,

    .open_state = duckdb_open_state,
    .read_records = duckdb_read_records,
    .write_record = duckdb_write_record,
    .claim = duckdb_claim,
    .release = duckdb_release,

    .describe = duckdb_describe,
    .inspect = duckdb_inspect,
    .publish = duckdb_publish,
    .fit = duckdb_fit,
    .alter = duckdb_alter,
    .write = duckdb_write,
    .drop = duckdb_drop,
    .export_rows = duckdb_export_rows,
    .has_key = duckdb_has_key,
    .foresee = duckdb_foresee,
    .foresee_method = duckdb_foresee_method,
    .parse = duckdb_parse,
};

static const ingot_adapter *const adapters[] = {&duckdb, &filesystem_adapter, NULL};

INGOT_PLUGIN(.name = "duckdb", .version = INGOT_VERSION, .adapters = adapters)
