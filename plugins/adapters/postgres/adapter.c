/* postgres: the adapter for PostgreSQL, directly or behind PgBouncer, with or without Citus. */
#include "arrow/transfer.h"
#include "capture/capture.h"
#include "catalog/attachments.h"
#include "catalog/types.h"
#include "change/ddl_watch.h"
#include "change/keyless.h"
#include "change/objects.h"
#include "change/privileges.h"
#include "change/stage.h"
#include "citus/distribution.h"
#include "citus/header.h"
#include "connection/connection.h"
#include "inspect/inspect.h"
#include "inspect/relations.h"
#include "publish/alter.h"
#include "publish/functions.h"
#include "publish/method.h"
#include "publish/native_view.h"
#include "publish/publish.h"
#include "readers/blockers.h"
#include "readers/dumps.h"
#include "server/server.h"
#include "state/claim.h"
#include "state/records.h"
#include "syntax/parse.h"
#include "wire/pipeline.h"

static const ingot_adapter postgres = {
    .size = sizeof postgres,
    .name = "postgres",
    .summary = "PostgreSQL 15 and later, with or without Citus.",
    .dialect = "postgres",
    .default_schema = "public",
    .name_limit = POSTGRES_NAME_LIMIT,
    .capabilities = INGOT_CAN_QUERY | INGOT_CAN_SAVEPOINT | INGOT_CAN_GRANT | INGOT_CAN_INDEX |
                    INGOT_CAN_INDEX_PARTLY | INGOT_CAN_UPDATE | INGOT_CAN_NATIVE_VIEW |
                    INGOT_CAN_CAPTURE,
    .header_options = citus_header_options,
    .model_options = "colocate_with",
    .check_header = citus_check_header,
    .manage_server = postgres_server_manage,
    .open = postgres_open,
    .close = postgres_close,
    .connect = postgres_connect,
    .disconnect = postgres_disconnect,
    .cancel = postgres_cancel,
    .execute = postgres_execute_watched,
    .begin = postgres_begin,
    .commit = postgres_commit,
    .rollback = postgres_rollback,
    .open_state = postgres_open_state,
    .read_records = postgres_read_records,
    .write_record = postgres_write_record,
    .claim = postgres_claim,
    .release = postgres_release,
    .find_blockers = postgres_find_blockers,
    .describe = postgres_describe,
    .inspect = postgres_inspect,
    .resolve = postgres_resolve,
    .list_dependents = postgres_list_dependents,
    .widen = postgres_widen,
    .match_nulls = postgres_match_nulls,
    .ensure_schema = postgres_ensure_schema,
    .stage = postgres_stage,
    .prepare = postgres_prepare,
    .publish = postgres_publish,
    .fit = postgres_fit,
    .alter = postgres_alter,
    .write = postgres_write_published,
    .drop = postgres_drop_watched,
    .rename = postgres_rename_watched,
    .define_function = postgres_define_function,
    .export_rows = postgres_export_rows,
    .import_rows = postgres_import_rows,
    .needs_rebuild = citus_needs_rebuild,
    .refresh_native_view = postgres_refresh_native_view,
    .can_refresh_native_view = postgres_can_refresh_native_view,
    .capture = &postgres_capture,
    .has_key = postgres_has_key,
    .list_indirect_writers = postgres_list_indirect_writers,
    .foresee = postgres_foresee,
    .foresee_usage = postgres_foresee_usage,
    .foresee_method = postgres_foresee_method,
    .may_discard = postgres_may_discard,
    .distinguish = postgres_distinguish,
    .list_transactions = postgres_list_transactions,
    .written_since = postgres_written_since,
    .parse = postgres_parse,
    .ready_replication = postgres_ready_replication,
};

static const ingot_adapter *const adapters[] = {&postgres, NULL};

INGOT_PLUGIN(.name = "postgres", .version = INGOT_VERSION, .adapters = adapters)
