/*
 * A client for any ADBC driver. Nothing in this folder knows which engine is behind it.
 *
 * A failure leaves the driver's own words on the scope, under the code "database_error".
 *
 * Threads: a database may be shared. A connection belongs to one thread, but any may cancel it.
 */
#pragma once

#include <ingot/connection.h>

#include "adbc/abi.h"
#include "adbc/watchdog.h"

typedef struct adbc_database {
    adbc_driver driver;
    adbc_handle handle;
} adbc_database;

typedef struct adbc_connection {
    adbc_driver *driver;
    adbc_handle handle;
    adbc_watchdog watchdog;
} adbc_connection;

/* A running query. Its connection serves nothing else until adbc_close_result. */
typedef struct adbc_result {
    adbc_connection *connection;
    adbc_handle statement;
    struct ArrowArrayStream stream; /* has no `release` if the text held no statement */
    int64_t affected;               /* -1 if the driver does not say */
} adbc_result;

/* The library stays loaded until the process ends, since its threads may outlive a database. */
ingot_status adbc_load(ingot_scope *scope, const char *library, const char *entry_point,
                       adbc_driver *driver);

/* `database->driver` is loaded, and `options` maps the driver's keys to text. */
ingot_status adbc_open(ingot_scope *scope, adbc_database *database, const ingot_value *options);
/* Does nothing if it is not open. */
void adbc_close(adbc_database *database);

ingot_status adbc_connect(ingot_scope *scope, adbc_database *database, adbc_connection *connection);
void adbc_disconnect(adbc_connection *connection);

/* Close the result whether or not this succeeds. */
ingot_status adbc_query(ingot_scope *scope, adbc_connection *connection, const char *sql,
                        adbc_result *result);
ingot_status adbc_schema(ingot_scope *scope, adbc_result *result, struct ArrowSchema *schema);
/* `batch->release` is NULL at the end. */
ingot_status adbc_next(ingot_scope *scope, adbc_result *result, struct ArrowArray *batch);
void adbc_close_result(adbc_result *result);

/* Creates a table, temporary if it has no schema, from the stream, which the driver takes over. */
ingot_status adbc_ingest(ingot_scope *scope, adbc_connection *connection, const char *catalog,
                         const ingot_relation *table, struct ArrowArrayStream *stream);
