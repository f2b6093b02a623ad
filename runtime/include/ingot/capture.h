/*
 * Change capture: what an adapter offers so that a stored query can be refreshed from the rows that
 * changed, and what it must tell about a query for that to be proved safe.
 *
 * Each pair of a view and a table that it reads has a log of its own. A log holds some columns of
 * every row that was inserted or deleted, and of both versions of every row that was updated. Its
 * entries commit with the writes that caused them, so one snapshot sees a table and its log agree.
 *
 * The rules of adapter.h for ownership and threads hold here.
 */
#ifndef INGOT_CAPTURE_H
#define INGOT_CAPTURE_H

#include <ingot/materialization.h>

/* A table or view that a query reads. */
typedef struct ingot_dependency {
    size_t size;
    /* With `kind`, `columns`, an estimate of `rows`, and a view's `query` in canonical form. */
    const ingot_relation *relation;
    /* Why changes to it cannot be captured, as words to follow its name; NULL if they can. */
    const char *obstacle;
    ingot_names unique_columns;  /* each is a key by itself */
    ingot_names indexed_columns; /* each leads an index */
} ingot_dependency;

typedef INGOT_LIST(const ingot_dependency *) ingot_dependencies;

/*
 * A query as the engine understands it. In canonical form, stars are expanded, relations carry
 * their schema, columns carry their relation wherever there is a choice, and every operator and
 * join is in brackets.
 */
typedef struct ingot_binding {
    size_t size;
    const char *query;               /* in canonical form */
    ingot_columns columns;           /* with `name`, `type` and `lacks_equality` */
    ingot_dependencies dependencies; /* through views, at any depth, each once */

    /* The rest covers those views too. Functions go by their bare names. */
    ingot_names aggregates;
    ingot_names generators; /* functions that return sets */
    /* Something whose value may change while the tables do not, such as "now()"; NULL if none. */
    const char *unsteady;
    /* It groups values that can be equal and yet distinguishable, such as 1.0 and 1.00. */
    bool groups_loosely;
    /* Changes with the query, its views, its functions and the settings that they depend on. */
    const char *signature;

    /* Since ABI 1.1 */

    /* Changes with any other object that the engine records it as depending on, at any depth, such
     * as a function that a function calls; NULL if there is none. */
    const char *definitions;
    /* A function whose body cannot be followed, as "name()"; NULL if there is none. */
    const char *opaque;
} ingot_binding;

typedef struct ingot_change_log {
    size_t size;
    const ingot_relation *view;  /* named: whom it serves */
    const ingot_relation *table; /* named: whose changes it holds */
    ingot_names columns;         /* of the table; the log has them under the same names */

    /* Filled by `inspect`. */
    const ingot_relation *entries; /* named: the log itself */
    bool intact;                   /* it is installed as asked, and has been since it was */
    /* Changes with whatever may alter the table's rows unlogged, such as TRUNCATE or a swap. */
    const char *epoch;
    int64_t count; /* of entries, if intact */
} ingot_change_log;

typedef INGOT_LIST(ingot_change_log *) ingot_change_logs;

/* Append-only. An adapter with INGOT_CAN_CAPTURE has all of these. */
struct ingot_capture {
    size_t size;

    /* These change nothing. */

    ingot_status (*bind)(ingot_connection *connection, const char *query, ingot_binding *binding);
    /* Why a view with this header, which may not exist yet, cannot have some of its rows replaced,
     * or NULL; and an epoch that changes when it is replaced, emptied or altered. */
    ingot_status (*inspect_view)(ingot_connection *connection, const ingot_relation *view,
                                 const ingot_value *header, const char **obstacle,
                                 const char **epoch);
    ingot_status (*inspect)(ingot_connection *connection, const ingot_change_logs *logs);
    /* A mark that divides the entries committed so far from all later ones. */
    ingot_status (*mark)(ingot_connection *connection, const char **mark);
    /* The logs of one view, or of all with NULL, whoever built them. Only `view` and `table` are
     * set, and either may be gone. */
    ingot_status (*list)(ingot_connection *connection, const ingot_relation *view,
                         ingot_change_logs *logs);

    /* These need a transaction, and may leave statements queued. */

    /* Keeps the tables from being swapped or emptied until the transaction ends, and holds up no
     * writer. Call it before `inspect`. */
    ingot_status (*hold)(ingot_connection *connection, const ingot_change_logs *logs);
    /* Gathers statistics on an inspected log that is about to be joined to tables. */
    ingot_status (*analyze)(ingot_connection *connection, const ingot_change_log *log);
    /* Deletes an inspected log's entries from before `mark`; with NULL, all that are visible. */
    ingot_status (*forget)(ingot_connection *connection, const ingot_change_log *log,
                           const char *mark);
    /* Starts an empty log, in place of any earlier one. This and `remove` lock the table, so give
     * each a short INGOT_IMPATIENT transaction of its own. */
    ingot_status (*install)(ingot_connection *connection, const ingot_change_log *log);
    /* Removes whatever is left of the log and of what fills it. */
    ingot_status (*remove)(ingot_connection *connection, const ingot_change_log *log);

    /* Since ABI 1.1. A canonical query as PostgreSQL's grammar reads it: the body of the SelectStmt
     * in libpg_query's JSON. Without it, a view is always refreshed in full. */
    ingot_status (*parse)(ingot_scope *scope, const char *query, const ingot_value **select);
};

#endif
