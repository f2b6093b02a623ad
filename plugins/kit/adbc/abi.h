/*
 * What is used of ADBC 1.1, declared from its specification.
 *
 * The names are ours and the layout is ADBC's; a test compares it with the official
 * header. The driver's table keeps the place of each function that is never called.
 */
#pragma once

#include <ingot/arrow.h>

enum { ADBC_REVISION = 1001000, ADBC_SUCCESS = 0 };

#define ADBC_TARGET_CATALOG "adbc.ingest.target_catalog"
#define ADBC_TARGET_SCHEMA "adbc.ingest.target_db_schema"
#define ADBC_TEMPORARY "adbc.ingest.temporary"
#define ADBC_TARGET_TABLE "adbc.ingest.target_table"

typedef uint8_t adbc_status;
typedef struct adbc_driver adbc_driver;

typedef struct adbc_error {
    char *message;
    int32_t vendor_code;
    char sqlstate[5];
    void (*release)(struct adbc_error *);
    void *private_data;
    adbc_driver *private_driver;
} adbc_error;

/* A database, a connection or a statement: the three have one shape. */
typedef struct adbc_handle {
    void *private_data;
    adbc_driver *private_driver;
} adbc_handle;

typedef adbc_status (*adbc_action)(adbc_handle *, adbc_error *);
typedef adbc_status (*adbc_setter)(adbc_handle *, const char *, const char *, adbc_error *);
typedef void (*adbc_unused)(void);

struct adbc_driver {
    void *private_data;
    void *private_manager;
    adbc_status (*release)(adbc_driver *, adbc_error *);

    adbc_action database_init;
    adbc_action database_new;
    adbc_setter database_set_option;
    adbc_action database_release;

    adbc_unused commit_and_metadata[5];
    adbc_status (*connection_init)(adbc_handle *, adbc_handle *database, adbc_error *);
    adbc_action connection_new;
    adbc_unused option_and_partition[2];
    adbc_action connection_release;

    adbc_unused rollback_and_bind[2];
    adbc_status (*statement_bind_stream)(adbc_handle *, struct ArrowArrayStream *, adbc_error *);
    adbc_status (*statement_execute_query)(adbc_handle *, struct ArrowArrayStream *,
                                           int64_t *affected, adbc_error *);
    adbc_unused partitions_and_parameters[2];
    adbc_status (*statement_new)(adbc_handle *connection, adbc_handle *, adbc_error *);
    adbc_unused statement_prepare;
    adbc_action statement_release;
    adbc_setter statement_set_option;
    adbc_status (*statement_set_sql_query)(adbc_handle *, const char *, adbc_error *);

    adbc_unused substrait_errors_and_database_options[11];
    adbc_action connection_cancel;
    adbc_unused typed_options_and_statistics[18];
};

/* The one symbol that a driver exports. */
typedef adbc_status (*adbc_entry_point)(int revision, void *driver, adbc_error *);
