/* Compiles only if our declarations of ADBC and Arrow have the layout of the official header. */
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Ours come first, under other names, because both headers have the specification's guards. */
#define ArrowSchema our_schema
#define ArrowArray our_array
#define ArrowArrayStream our_stream
#include "adbc/abi.h"
#undef ArrowSchema
#undef ArrowArray
#undef ArrowArrayStream
#undef ARROW_FLAG_DICTIONARY_ORDERED
#undef ARROW_C_DATA_INTERFACE
#undef ARROW_C_STREAM_INTERFACE

#include <arrow-adbc/adbc.h>

#define SAME_SIZE(ours, theirs) static_assert(sizeof(ours) == sizeof(theirs), #theirs)
#define SAME_FIELD(ours, our_field, theirs, their_field)                                           \
    static_assert(offsetof(struct ours, our_field) == offsetof(struct theirs, their_field) &&      \
                      sizeof(((struct ours *)0)->our_field) ==                                     \
                          sizeof(((struct theirs *)0)->their_field),                               \
                  #theirs "." #their_field)
#define SCHEMA(field) SAME_FIELD(our_schema, field, ArrowSchema, field)
#define ARRAY(field) SAME_FIELD(our_array, field, ArrowArray, field)
#define STREAM(field) SAME_FIELD(our_stream, field, ArrowArrayStream, field)
#define ERROR(field) SAME_FIELD(adbc_error, field, AdbcError, field)
#define DRIVER(ours, theirs) SAME_FIELD(adbc_driver, ours, AdbcDriver, theirs)

SAME_SIZE(struct our_schema, struct ArrowSchema);
SCHEMA(format);
SCHEMA(name);
SCHEMA(metadata);
SCHEMA(flags);
SCHEMA(n_children);
SCHEMA(children);
SCHEMA(dictionary);
SCHEMA(release);

SAME_SIZE(struct our_array, struct ArrowArray);
ARRAY(length);
ARRAY(null_count);
ARRAY(offset);
ARRAY(n_buffers);
ARRAY(n_children);
ARRAY(buffers);
ARRAY(children);
ARRAY(dictionary);
ARRAY(release);

SAME_SIZE(struct our_stream, struct ArrowArrayStream);
STREAM(get_schema);
STREAM(get_next);
STREAM(get_last_error);
STREAM(release);

SAME_SIZE(adbc_error, struct AdbcError);
ERROR(message);
ERROR(vendor_code);
ERROR(sqlstate);
ERROR(release);

SAME_SIZE(adbc_status, AdbcStatusCode);
SAME_SIZE(adbc_handle, struct AdbcDatabase);
SAME_SIZE(adbc_handle, struct AdbcConnection);
SAME_SIZE(adbc_handle, struct AdbcStatement);
SAME_FIELD(adbc_handle, private_data, AdbcDatabase, private_data);
SAME_FIELD(adbc_handle, private_data, AdbcConnection, private_data);
SAME_FIELD(adbc_handle, private_data, AdbcStatement, private_data);

SAME_SIZE(adbc_driver, struct AdbcDriver);
DRIVER(release, release);
DRIVER(database_init, DatabaseInit);
DRIVER(database_new, DatabaseNew);
DRIVER(database_set_option, DatabaseSetOption);
DRIVER(database_release, DatabaseRelease);
DRIVER(connection_init, ConnectionInit);
DRIVER(connection_new, ConnectionNew);
DRIVER(connection_release, ConnectionRelease);
DRIVER(connection_cancel, ConnectionCancel);
DRIVER(statement_bind_stream, StatementBindStream);
DRIVER(statement_execute_query, StatementExecuteQuery);
DRIVER(statement_new, StatementNew);
DRIVER(statement_release, StatementRelease);
DRIVER(statement_set_option, StatementSetOption);
DRIVER(statement_set_sql_query, StatementSetSqlQuery);

static_assert(ADBC_REVISION == ADBC_VERSION_1_1_0, "the revision");
static_assert(ADBC_SUCCESS == ADBC_STATUS_OK, "the status of success");

int main(void)
{
    return strcmp(ADBC_TARGET_CATALOG, ADBC_INGEST_OPTION_TARGET_CATALOG) != 0 ||
           strcmp(ADBC_TARGET_SCHEMA, ADBC_INGEST_OPTION_TARGET_DB_SCHEMA) != 0 ||
           strcmp(ADBC_TEMPORARY, ADBC_INGEST_OPTION_TEMPORARY) != 0 ||
           strcmp(ADBC_TARGET_TABLE, ADBC_INGEST_OPTION_TARGET_TABLE) != 0;
}
