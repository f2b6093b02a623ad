/* One node's work: the ctx that its materialization sees, and the host's side of it. */
#pragma once

#include "execute/shared.h"

/* All that commits or rolls back with a transaction. Each open level has a copy of its own. */
typedef struct ledger {
    struct ledger *outer;
    ingot_scope *scope;     /* owns this struct and all that it points to */
    ingot_value *record;    /* the "destination" record */
    ingot_value *working;   /* the entries of the "working" record */
    uint64_t stored_digest; /* of that record as it is stored */
    bool record_changed;
    bool state_changed; /* the materialization has set some of its own, in this job */
    bool working_changed;
    bool publishes;  /* the level was begun with INGOT_PUBLISH */
    bool transient;  /* and with INGOT_TRANSIENT */
    bool is_plain;   /* it was begun with no flag */
    bool published;  /* the fittings and the fingerprint have been applied */
    bool hooks_due;  /* the open transaction holds a publication that post-hooks must join */
    bool hooks_ran;  /* they have joined one */
    bool written;    /* the destination's data has changed */
    int64_t rows;    /* -1 until some are counted */
    int64_t *broken; /* the rows that broke each expectation; NULL until they are counted */
} ledger;

/* A relation copied to an engine whose queries cannot reach it where it is. */
typedef struct copied_input {
    const node *node;
    ingot_connection *connection;
    const ingot_relation *copy;
} copied_input;

/* A callback that adds fields to the record when it is published. It is given the record's
 * scope. */
typedef struct record_amendment {
    void (*apply)(void *argument, ingot_scope *scope, ingot_value *record);
    void *argument;
} record_amendment;

typedef struct job job;

/* Follows a job's transactions. The gate is one, for as long as the materialization runs. */
typedef struct commit_watcher {
    /* Each is asked before the outermost commit. If the first is true, the transaction stays open.
     */
    bool (*postpones)(job *self);
    ingot_status (*before_commit)(job *self);
    void (*after_level)(job *self, bool committed);
    /* Whether the open transaction holds the plugin's last change to the destination. */
    bool (*is_final)(const job *self);
} commit_watcher;

struct job {
    ingot_ctx ctx; /* first, so that a ctx is its job */
    const node *node;
    shared_run *run;
    connection_set *connections;
    outcome *outcome;
    ingot_scope *results; /* the outcome's; it outlives the job */
    ingot_scope *lasting; /* the job's own: `ctx.scope` may be a shorter one */

    ledger *ledger;                       /* the innermost */
    struct gate *gate;                    /* NULL but while the materialization runs */
    struct implicit *implicit;            /* likewise, and NULL for a built-in */
    const commit_watcher *commit_watcher; /* likewise */
    int64_t serial;                       /* numbers working relations and commits */
    bool claimed;
    bool found_absent; /* whatever is at the destination later on, this job has made */
    bool audited_delta;
    bool retrying;         /* inside ingot_transact */
    ingot_columns columns; /* of the model's rows, once known; their types may be missing */
    INGOT_LIST(const sql_template *) rendered; /* to place an engine's errors; newest last */
    INGOT_LIST(copied_input) copies;
    /* In `plan` and `check`: the project's functions, which are made for the moment of a
     * description because they may not exist yet. */
    INGOT_LIST(ingot_function) trial_functions;
    ingot_value *lineage; /* what a publication will record; see lineage.h */
    bool rebuilds;        /* its publications count as a rebuild there */
    record_amendment amendment;
    /* If this is set, it runs as the last step of each transaction that publishes. */
    ingot_status (*run_hiding_hooks)(struct job *self);
    const ingot_grants *access_limit; /* until the post-hooks have succeeded; NULL for none */
    bool access_waits;                /* a publication has left out access beyond that */
};

static inline job *job_of(const ingot_ctx *ctx)
{
    return (job *)ctx;
}

ingot_status job_connect(job *self);
/* Gets the job's connection to an endpoint. For the destination's endpoint, that is the connection
 * which holds the claim. */
ingot_status job_connection_to(job *self, const endpoint *where, ingot_connection **connection);

/* Gives the scope's error its place in the user's file if it came from there. Returns `status`. */
ingot_status job_locate(job *self, ingot_status status);
/* Moves errors to the outcome, each with its place in the user's file. Returns INGOT_FAILED if
 * there are any. */
ingot_status job_take_errors(job *self, const diagnostics *found);
/* Makes the first of them the scope's error, and counts the rest in its detail. */
ingot_status job_fail_with(job *self, const diagnostics *found);
/* Moves the scope's error to the outcome, or says that the materialization gave none. */
void job_record_failure(job *self);

/* Logs warnings about a data file, each with its line. */
void job_log_warnings(ingot_ctx *ctx, const error_list *warnings);
/* Puts the adapter's way of publishing into the result, if it named one. */
void job_report_method(ingot_ctx *ctx, const ingot_method *method);
