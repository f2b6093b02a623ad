/* Whether a query gives the same rows for as long as its tables hold the same rows. */
#pragma once

#include <ingot/capture.h>

/* What some views make use of. Start with only `scope` set. */
typedef struct postgres_usage {
    ingot_scope *scope;
    ingot_names functions;  /* OIDs, of operators' and casts' too */
    const char *clock_word; /* a literal such as 'today' */
    bool parses_times;      /* it converts text to a date or time as it runs */
    bool reads_session;     /* CURRENT_DATE, CURRENT_USER and their kin */
    bool reads_system_column;
    bool groups_loosely;
    ingot_names collations; /* OIDs of those that are not built in */
    bool converts_to_text;
    bool has_intervals;
    bool names_objects;            /* other than relations and what is built in */
    bool searches_text;            /* it has a tsvector or a tsquery, or matches with @@ */
    const ingot_rows *formats;     /* from postgres_queue_formats */
    const ingot_rows *search_path; /* that the query runs under */
} postgres_usage;

/* Queues the reading of the session's formats. */
const ingot_rows *postgres_queue_formats(ingot_connection *connection);

/* Adds one view, from its canonical query and the text of its stored node tree. */
void postgres_read_usage(postgres_usage *usage, const char *query, const char *tree);

/* Sets what the binding says of functions, given its `query` and the text that it was bound from,
 * and adds what they depend on to `signature`. Flushes the connection. */
ingot_status postgres_judge_usage(ingot_connection *connection, const postgres_usage *usage,
                                  const char *written, ingot_binding *binding,
                                  ingot_buffer *signature);

/* Queues a statement whose one parameter is an array of these OIDs. */
const ingot_rows *postgres_queue_for_oids(ingot_connection *connection, const char *sql,
                                          const ingot_names *oids);
