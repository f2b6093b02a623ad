#include "filesystem/adapter.h"

#include "filesystem/changes.h"
#include "filesystem/store.h"
#include "operations.h"
#include "session/library.h"

static const ingot_option connection_options[] = {
    INGOT_OPTION("path", INGOT_OPTION_TEXT, .required = true,
                 .help = "The folder to write under, from the project's root."),
    INGOT_OPTION("format", INGOT_OPTION_TEXT, .fallback = "parquet", .choices = "parquet csv json",
                 .help = "What the files are. JSON has one object a line."),
    DUCKDB_LIBRARY_OPTION,
    INGOT_OPTION("memory_limit", INGOT_OPTION_TEXT, .fallback = "1GB",
                 .help = "What each worker may use before it spills to disk."),
    INGOT_END_OF_OPTIONS,
};

/* Files have nowhere to keep a description. */
static ingot_status fit(ingot_connection *connection, const ingot_relation *relation,
                        const ingot_fittings *changes)
{
    (void)connection;
    (void)relation;
    (void)changes;
    return INGOT_OK;
}

static ingot_status describe(ingot_connection *connection, const char *query,
                             ingot_columns *columns)
{
    INGOT_TRY(filesystem_mount_inputs(connection, query));
    return duckdb_describe(connection, query, columns);
}

static ingot_status export_rows(ingot_connection *connection, const char *query,
                                struct ArrowArrayStream *stream)
{
    INGOT_TRY(filesystem_mount_inputs(connection, query));
    return duckdb_export_rows(connection, query, stream);
}

const ingot_adapter filesystem_adapter = {
    .size = sizeof filesystem_adapter,
    .name = "filesystem",
    .summary = "Folders of Parquet, CSV or JSON files, for sinks.",
    .default_schema = DATASET_DEFAULT_SCHEMA,
    .connection_options = connection_options,
    DUCKDB_COMMON_OPERATIONS,

    .open = store_open,
    .close = store_close,
    .connect = store_connect,
    .disconnect = store_disconnect,
    .begin = store_begin,
    .commit = store_commit,
    .rollback = store_rollback,

    .open_state = store_open_state,
    .read_records = store_read_records,
    .write_record = store_write_record,
    .claim = store_claim,
    .release = store_release,

    .describe = describe,
    .inspect = filesystem_inspect,
    .publish = filesystem_publish,
    .fit = fit,
    .alter = filesystem_alter,
    .write = filesystem_write,
    .drop = filesystem_drop,
    .export_rows = export_rows,
};
