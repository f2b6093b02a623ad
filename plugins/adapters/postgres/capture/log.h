/*
 * Change logs.
 *
 * Each is a table in the state schema, which a trigger function of the same name fills. Both have a
 * label as their comment. It names the view and the table that they serve, and holds a hash of
 * their wiring: the catalog rows of the triggers, columns and partitions that a complete log
 * depends on.
 */
#pragma once

#include <ingot/capture.h>

/* The log's one column of its own: the transaction that wrote the entry. */
#define POSTGRES_LOG_WRITER "_ingot_writer"

/* A setting that names the own log of the view that the transaction refreshes. Its triggers then
 * stay idle, since the refresh would only forget their entries. */
#define POSTGRES_REFRESHED_LOG "ingot.refreshed_log"

/* Whether the log records changes to the view's own table, and not to one that the view reads. */
static inline bool postgres_is_own_log(const ingot_change_log *log)
{
    return ingot_equal(log->table->sql, log->view->sql);
}

/* Names the log's table, and its function. */
const ingot_relation *postgres_name_log(const ingot_connection *connection,
                                        const ingot_change_log *log);
/* Computes the label for the log's present wiring. */
ingot_status postgres_label_log(ingot_connection *connection, const ingot_change_log *log,
                                const char **label);

ingot_status postgres_inspect_logs(ingot_connection *connection, const ingot_change_logs *logs);
ingot_status postgres_mark_logs(ingot_connection *connection, const char **mark);
ingot_status postgres_list_logs(ingot_connection *connection, const ingot_relation *view,
                                ingot_change_logs *logs);
ingot_status postgres_hold_logs(ingot_connection *connection, const ingot_change_logs *logs);
ingot_status postgres_analyze_log(ingot_connection *connection, const ingot_change_log *log);
ingot_status postgres_forget_entries(ingot_connection *connection, const ingot_change_log *log,
                                     const char *mark);

/* These create and drop the log together with the triggers that fill it: see trigger.c. */
ingot_status postgres_install_capture(ingot_connection *connection, const ingot_change_log *log);
ingot_status postgres_remove_capture(ingot_connection *connection, const ingot_change_log *log);
