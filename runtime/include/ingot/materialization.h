/*
 * Materializations: the policy that turns one model's query into its destination.
 *
 * The host claims the destination, runs the hooks, and calls `materialize` with a ctx whose
 * services do the hard parts. The built-ins use nothing else:
 *
 *     INGOT_TRY(ingot_stage(ctx, ctx->sql, &staged));
 *     INGOT_TRY(ctx->run_audits(ctx, staged, NULL));
 *     return ingot_promote(ctx, staged);
 *
 * Before a promotion, and before a commit that changes the destination, the host runs the audits
 * and the contract on whatever has changed since they last ran. A failed audit of severity `error`
 * fails the model until it passes on mended rows.
 *
 * When `materialize` returns, the host rolls back what is open and drops what was staged. After a
 * success it audits the destination if that is still due, and applies grants, indexes, comments
 * and state if nothing was published.
 *
 * Ownership: what the host returns lives until `materialize` returns, or until the ingot_scoped
 * call that it was made in does. What a plugin passes is copied.
 *
 * Threads: models run in parallel, so a plugin keeps no mutable statics. A ctx belongs to the
 * thread that it was given to. `validate` runs on the main thread.
 */
#ifndef INGOT_MATERIALIZATION_H
#define INGOT_MATERIALIZATION_H

#include <ingot/adapter.h>

typedef struct ingot_ctx ingot_ctx;

enum { INGOT_AUDIT_PASS = 0, INGOT_AUDIT_WARN = 1, INGOT_AUDIT_ERROR = 2 };

typedef struct ingot_audit_result {
    size_t size;
    const char *name;
    const char *column; /* NULL for an audit of the whole relation */
    bool blocks;        /* its severity is `error` */
    int32_t outcome;
    int64_t row_count; /* of bad rows */
    const char *sql;
    const ingot_rows *sample; /* up to five bad rows; NULL after a pass */
    ingot_place place;
} ingot_audit_result;

typedef INGOT_LIST(const ingot_audit_result *) ingot_audit_results;

enum { INGOT_COLUMN_ADDED = 0, INGOT_COLUMN_REMOVED = 1, INGOT_COLUMN_TYPE_CHANGED = 2 };

/* One way in which a query's columns differ from a table's. */
typedef struct ingot_finding {
    size_t size;
    int32_t kind;
    const char *name;
    const ingot_column *incoming; /* the query's; NULL if removed */
    const ingot_column *present;  /* the table's; NULL if added */
} ingot_finding;

typedef INGOT_LIST(const ingot_finding *) ingot_findings;

enum { INGOT_EXPECT_WARN = 0, INGOT_EXPECT_DROP = 1, INGOT_EXPECT_FAIL = 2 };

/* A row rule. A row passes only when the expression is true. */
typedef struct ingot_expectation {
    size_t size;
    const char *name;
    const char *expression;
    int32_t action;
    const char *message; /* may be NULL */
    ingot_place place;
} ingot_expectation;

typedef INGOT_LIST(const ingot_expectation *) ingot_expectations;

/* A model, seed or source that the query names. */
typedef struct ingot_input {
    size_t size;
    const char *name;
    const ingot_relation *relation; /* as the query reads it: named, or INGOT_QUERY */
    bool pending;                   /* in `plan`: the build would write it before this model runs */
    bool replaced; /* and would put a new table in its place, or beneath it if it is a view */
} ingot_input;

typedef INGOT_LIST(const ingot_input *) ingot_inputs;

/* What to put into the query's open spots. Every field may be NULL. */
typedef struct ingot_rendering {
    size_t size;
    const ingot_value *placeholders; /* SQL for each @@@name, over the header's defaults */
    const ingot_value *filters;      /* from an input's name to a condition on its rows */
    const char *cursor_start;        /* SQL for __cursor_start() */
    const char *cursor_end;
} ingot_rendering;

/* Flags of ingot_stage_as. */
enum {
    INGOT_DELTA = 1U << 0,  /* will be written into a table, not promoted */
    INGOT_RAW = 1U << 1,    /* not the model's rows: runs at the destination, and is not enforced */
    INGOT_SHADOW = 1U << 2, /* outlives a failed run, until the model next succeeds */
    INGOT_AS_VIEW = 1U << 3,        /* stores nothing; promoting it makes a view */
    INGOT_AS_NATIVE_VIEW = 1U << 4, /* the engine's own materialized view */
};

/* A flag of ingot_transact, beside those of connection.h: the work changes the destination, so its
 * grants, indexes, comments and fingerprint commit with it. */
enum { INGOT_PUBLISH = 1U << 16 };

/* Flags of ingot_promote_as. */
enum {
    INGOT_REFILL = 1U << 0, /* keep the table object and replace its rows */
    /* The staged rows are the destination's own, stored another way. That publishes nothing: the
     * grants and the fingerprint stay as they were, and no rows count as written. */
    INGOT_SAME_ROWS = 1U << 1,
};

typedef ingot_status (*ingot_step)(ingot_ctx *ctx, void *argument);

/* Append-only. Use the wrappers below, which also say what each service does. */
typedef struct ingot_services {
    size_t size;
    ingot_status (*render)(ingot_ctx *ctx, const ingot_rendering *rendering, const char **sql);
    ingot_status (*describe)(ingot_ctx *ctx, const char *sql, ingot_columns *columns);
    ingot_status (*compare)(ingot_ctx *ctx, const ingot_relation *table, ingot_findings *findings);
    ingot_status (*inspect)(ingot_ctx *ctx, const ingot_relation *named,
                            const ingot_relation **inspected);
    ingot_status (*stage)(ingot_ctx *ctx, const char *sql, uint32_t flags,
                          const ingot_relation **staged);
    ingot_status (*find_shadow)(ingot_ctx *ctx, const ingot_relation **shadow);
    ingot_status (*discard)(ingot_ctx *ctx, const ingot_relation *relation);
    ingot_status (*audit_delta)(ingot_ctx *ctx, const ingot_relation *delta);
    void (*set_audited)(ingot_ctx *ctx, bool audited);
    ingot_status (*promote)(ingot_ctx *ctx, const ingot_relation *staged, uint32_t flags);
    ingot_status (*alter)(ingot_ctx *ctx, const ingot_alteration *alteration);
    ingot_status (*needs_rebuild)(ingot_ctx *ctx, const char **reason);

    ingot_status (*begin)(ingot_ctx *ctx, uint32_t flags);
    ingot_status (*commit)(ingot_ctx *ctx);
    void (*rollback)(ingot_ctx *ctx);
    ingot_status (*transact)(ingot_ctx *ctx, uint32_t flags, ingot_step step, void *argument);
    ingot_status (*scoped)(ingot_ctx *ctx, ingot_step step, void *argument);
    const ingot_value *(*state)(ingot_ctx *ctx);
    void (*set_state)(ingot_ctx *ctx, const char *key, const ingot_value *value);

    void (*count_rows)(ingot_ctx *ctx, int64_t rows);
    void (*mark_written)(ingot_ctx *ctx);
    void (*report)(ingot_ctx *ctx, const char *key, const ingot_value *value);
    void (*log)(ingot_ctx *ctx, int32_t level, const char *message);
    void (*progress)(ingot_ctx *ctx, const char *message, int64_t done, int64_t total);
    ingot_status (*call_function)(ingot_ctx *ctx, const char *name, const ingot_values *arguments,
                                  ingot_value **result);
    bool (*may_capture)(ingot_ctx *ctx, const ingot_relation *table);
    bool (*cancelled)(const ingot_ctx *ctx);
    ingot_status (*may_rebuild)(ingot_ctx *ctx);
    ingot_status (*change)(ingot_ctx *ctx, const ingot_relation *relation, ingot_step step,
                           void *argument);
    ingot_status (*run_sql)(ingot_ctx *ctx, const char *sql, const ingot_names *parameters,
                            const ingot_rows **rows);
} ingot_services;

typedef struct ingot_write_services ingot_write_services;   /* writes.h */
typedef struct ingot_cursor_services ingot_cursor_services; /* cursors.h */
typedef struct ingot_change_services ingot_change_services; /* changes.h */

struct ingot_ctx {
    size_t size;
    const ingot_services *services;
    const ingot_write_services *writes;
    const ingot_cursor_services *cursors;
    ingot_scope *scope;
    void *data; /* the materialization's own `data` */

    ingot_connection *adapter;       /* to the destination's engine */
    ingot_connection *query_adapter; /* where the query runs; another only for a sink */

    /*
     * Runs the model's audits against `relation`. With `results`, a failed audit does not fail the
     * call; without, one of severity `error` does.
     */
    ingot_status (*run_audits)(ingot_ctx *ctx, const ingot_relation *relation,
                               ingot_audit_results *results);

    const char *model;
    const char *sql;            /* @@@placeholders and cursor bounds still open: see ingot_render */
    const ingot_value *config;  /* the header's `config`; never NULL */
    const ingot_value *options; /* the whole header, checked, with every default filled in */
    ingot_columns declared_columns;
    ingot_names unique_key;
    ingot_expectations expectations;
    ingot_inputs inputs;

    const ingot_relation *destination; /* named */
    const ingot_relation *existing;    /* inspected before the call; NULL on a first run */
    /* The materialization that last built the destination; NULL if none did. */
    const char *previous_materialization;
    const char *fingerprint; /* of the query, ignoring comments and layout */
    bool query_changed;      /* since it was last published */
    bool full_refresh;       /* --full-refresh */
    bool immediate;          /* promote first, and audit afterwards */
    bool audited;            /* the model has audits to run */
    bool planning;           /* called through `plan`: change nothing */

    const ingot_settings *settings;
    const ingot_value *project;   /* ingot.toml, without its connections */
    const ingot_value *vars;      /* never NULL */
    const ingot_value *arguments; /* the command's flags: --max-microbatches is max_microbatches */
    int64_t started_at;           /* the run's one clock reading: microseconds since 1970, UTC */

    /* The previous materialization and this one both accumulate, so the table's rows stay. */
    bool inherits_rows;

    /* A hash of the model's logic and of its parents' versions; NULL outside `build` and `plan`. */
    const char *version;
    const ingot_change_services *changes;
};

/* Traits of a materialization. */
enum {
    INGOT_MAKES_VIEW = 1U << 0,         /* the engine stores the query for others to read */
    INGOT_TAKES_EXPECTATIONS = 1U << 1, /* `expectations` and `expectations_file` */
    INGOT_TAKES_CURSOR = 1U << 2,       /* __cursor_start() and __cursor_end() */
    INGOT_TAKES_PLACEHOLDERS = 1U << 3, /* @@@name */
    INGOT_KEEPS_HISTORY = 1U << 4,      /* its rows cannot be rebuilt, so the host guards them */
    INGOT_SHARES_DESTINATION = 1U << 5, /* several such models may write one table */
    INGOT_FOLLOWS_PROMOTION_MODE = 1U << 6, /* settings.table_promotion_mode applies */
    INGOT_USES_CAPTURE = 1U << 7,           /* `prune` leaves the change capture that serves it */
    /* It adds to the rows that it finds. So it may write to a table that Ingot did not build, and
     * another materialization discards its rows only under --full-refresh. */
    INGOT_ACCUMULATES = 1U << 8,
    INGOT_NEVER_REBUILT = 1U << 9, /* nothing may replace its table while that has rows */
    /* The next two are since ABI 1.1. `ingot refresh` builds the models that have this one. */
    INGOT_REFRESHABLE = 1U << 10,
    /* `ingot refresh --due` and `--watch` first call `plan`, with `due` in ctx->arguments. They
     * build the model unless `plan` reports a `due_in_seconds` above 0. */
    INGOT_SCHEDULED = 1U << 11,
};

/* A model at compile time, after its options were checked one by one. */
typedef struct ingot_definition {
    size_t size;
    ingot_scope *scope;
    void *data;
    const char *model;
    const ingot_value *options;
    const ingot_value *project;
    ingot_columns declared_columns;
    ingot_names unique_key;
    ingot_names inputs;
    bool uses_cursor; /* the query has __cursor_start() or __cursor_end() */
    bool immediate;

    /* `validate` may change these for the one model. */
    uint32_t traits;
    uint64_t needs;
    const char *catalog; /* the destination's connection; NULL for the target's */
    const char *schema;  /* NULL for the model's */
    const char *table;   /* NULL for the model's alias or name */
    /* Since ABI 1.1. If set, `ingot watermark` shows and moves the model's watermark on this
     * column. It is the text at watermarks.<model>.value in ingot_state, and absent after a reset.
     */
    const char *watermark_column;
} ingot_definition;

/* What a build would do. Further facts, such as a window, go through ingot_report. */
typedef struct ingot_plan {
    size_t size;
    /* One word, which the build then reports as its `action`. A promotion reports "create" or
     * "replace" unless the materialization has reported another. */
    const char *action;
    const char *reason; /* may be NULL */
    bool replaces;      /* a new relation takes the destination's place */
} ingot_plan;

/* What a command-line flag takes. */
enum {
    INGOT_FLAG_SWITCH = 0, /* no value: it reads as true */
    INGOT_FLAG_TEXT = 1,
    INGOT_FLAG_TIME = 2,  /* a date or a time, as text */
    INGOT_FLAG_COUNT = 3, /* a whole number above 0 */
    INGOT_FLAG_INTEGER = 4,
};

/* Traits of a command-line flag. It needs at least one of the first two. */
enum {
    INGOT_FOR_BUILD = 1U << 0,   /* `ingot build` and `ingot plan` take it */
    INGOT_FOR_REFRESH = 1U << 1, /* `ingot refresh` takes it */
    /* It decides which rows are written, so `build --retry` repeats it. */
    INGOT_CHOOSES_ROWS = 1U << 2,
};

/*
 * A command-line flag of a materialization, since ABI 1.1. The host checks its value and puts it in
 * ctx->arguments. A table is an array of these that ends with INGOT_END_OF_FLAGS:
 *
 *     INGOT_FLAG("row-limit", INGOT_FLAG_COUNT, .traits = INGOT_FOR_BUILD, .help = "the most
 * rows"),
 */
typedef struct ingot_flag {
    size_t size;
    const char *name; /* lower-case letters, digits and hyphens, without the leading -- */
    int32_t type;
    uint32_t traits;
    const char *value; /* what --help calls the value, such as "N"; may be NULL */
    const char *help;  /* may be NULL */
} ingot_flag;

#define INGOT_FLAG(flag_name, flag_type, ...)                                                      \
    {                                                                                              \
        .size = sizeof(ingot_flag), .name = (flag_name), .type = (flag_type), __VA_ARGS__          \
    }
#define INGOT_END_OF_FLAGS                                                                         \
    {                                                                                              \
        .size = sizeof(ingot_flag)                                                                 \
    }

typedef struct ingot_materialization {
    size_t size;
    const char *name;
    const char *summary;
    const ingot_option *options; /* its own header keys; may be NULL */
    uint32_t traits;
    uint64_t needs; /* INGOT_CAN_*, of the destination's adapter */
    void *data;

    ingot_status (*materialize)(ingot_ctx *ctx);

    /* Each of the rest may be NULL. */
    ingot_status (*validate)(ingot_definition *definition);
    ingot_status (*plan)(ingot_ctx *ctx, ingot_plan *plan);
    /* Checks the options against the query's columns, and adds those that the destination has
     * besides. `check` and `plan` call it, reading no rows. */
    ingot_status (*shape)(ingot_ctx *ctx, ingot_columns *columns);
    /* The header keys that `ingot plugin test` needs to use it on a query with the columns `id`
     * (the unique_key), `label`, `amount` and `updated_at`, as a header would say them. */
    const char *sample_header;
    const ingot_flag *flags; /* its own command-line flags; since ABI 1.1 */
} ingot_materialization;

/* Reading */

/* The query with its open spots filled. An engine's error in it still points at the user's line. */
static inline ingot_status ingot_render(ingot_ctx *ctx, const ingot_rendering *rendering,
                                        const char **sql)
{
    return ctx->services->render(ctx, rendering, sql);
}

/* The columns that staging `sql` would give, checked against the contract. NULL means the model's
 * query; in `plan`, that is bound against its inputs as the build would leave them. */
static inline ingot_status ingot_describe(ingot_ctx *ctx, const char *sql, ingot_columns *columns)
{
    return ctx->services->describe(ctx, sql, columns);
}

/* How the model's query differs from an inspected table. */
static inline ingot_status ingot_compare(ingot_ctx *ctx, const ingot_relation *table,
                                         ingot_findings *findings)
{
    return ctx->services->compare(ctx, table, findings);
}

/* The relation as it is now, at the destination's engine. A query, or a relation with only `sql`,
 * works too. */
static inline ingot_status ingot_inspect(ingot_ctx *ctx, const ingot_relation *named,
                                         const ingot_relation **inspected)
{
    return ctx->services->inspect(ctx, named, inspected);
}

/* Why the existing table must be rebuilt although its rows are fine, such as a new distribution;
 * NULL if it need not be. */
static inline ingot_status ingot_needs_rebuild(ingot_ctx *ctx, const char **reason)
{
    return ctx->services->needs_rebuild(ctx, reason);
}

/* Fails if the destination holds rows that this run may not discard, such as those of a table that
 * Ingot did not build. A promotion asks too; asking first saves staging in vain. */
static inline ingot_status ingot_may_rebuild(ingot_ctx *ctx)
{
    return ctx->services->may_rebuild(ctx);
}

/* Staging */

/*
 * Runs `sql` into a working relation at the destination, across engines if need be, with declared
 * types, the contract and expectations enforced. A delta comes back with its `columns`.
 */
static inline ingot_status ingot_stage_as(ingot_ctx *ctx, const char *sql, uint32_t flags,
                                          const ingot_relation **staged)
{
    return ctx->services->stage(ctx, sql, flags, staged);
}

static inline ingot_status ingot_stage(ingot_ctx *ctx, const char *sql,
                                       const ingot_relation **staged)
{
    return ingot_stage_as(ctx, sql, 0, staged);
}

/* The shadow that an earlier run left, inspected; NULL if there is none. */
static inline ingot_status ingot_find_shadow(ingot_ctx *ctx, const ingot_relation **shadow)
{
    return ctx->services->find_shadow(ctx, shadow);
}

/* Drops a working relation now, instead of when the model ends. */
static inline ingot_status ingot_discard(ingot_ctx *ctx, const ingot_relation *relation)
{
    return ctx->services->discard(ctx, relation);
}

/* Runs the audits whose `run_scope` is delta_and_final. One of severity `error` fails the call. */
static inline ingot_status ingot_audit_delta(ingot_ctx *ctx, const ingot_relation *delta)
{
    return ctx->services->audit_delta(ctx, delta);
}

/* Says whether the host may skip its own audits, because what is published has passed them in
 * another relation. An audit that has failed still fails the model. */
static inline void ingot_set_audited(ingot_ctx *ctx, bool audited)
{
    ctx->services->set_audited(ctx, audited);
}

/* Publishing */

/*
 * Makes the staged relation the destination, in one transaction with grants, indexes, comments and
 * state. Dependent views survive; a wait for a lock is retried until `lock_wait`.
 */
static inline ingot_status ingot_promote_as(ingot_ctx *ctx, const ingot_relation *staged,
                                            uint32_t flags)
{
    return ctx->services->promote(ctx, staged, flags);
}

static inline ingot_status ingot_promote(ingot_ctx *ctx, const ingot_relation *staged)
{
    return ingot_promote_as(ctx, staged, 0);
}

/* Audits and promotes, in the order that the model's `promotion` asks for. */
static inline ingot_status ingot_audit_and_promote(ingot_ctx *ctx, const ingot_relation *staged)
{
    if (ctx->immediate) {
        INGOT_TRY(ingot_promote(ctx, staged));
        return ctx->run_audits(ctx, ctx->destination, NULL);
    }
    INGOT_TRY(ctx->run_audits(ctx, staged, NULL));
    return ingot_promote(ctx, staged);
}

/* Changes a table's columns, treating its views as a promotion does. Leave `dependents` NULL. */
static inline ingot_status ingot_alter(ingot_ctx *ctx, const ingot_alteration *alteration)
{
    return ctx->services->alter(ctx, alteration);
}

/*
 * Runs `step` in a transaction. When it meets a lock time-out or a deadlock, it is rolled back and
 * run again until `lock_wait`, so stage before it. A commit whose answer is lost is looked up.
 * Without a step, it commits only the state.
 */
static inline ingot_status ingot_transact(ingot_ctx *ctx, uint32_t flags, ingot_step step,
                                          void *argument)
{
    return ctx->services->transact(ctx, flags, step, argument);
}

/* Call it before SQL that may create the destination outside a transaction. If the run ends there,
 * the next one then knows that the table is Ingot's. */
static inline ingot_status ingot_reserve_name(ingot_ctx *ctx)
{
    return ctx->existing == NULL ? ingot_transact(ctx, 0, NULL, NULL) : INGOT_OK;
}

/*
 * Outside a transaction, a statement that may change the destination opens the *implicit* one. All
 * that follows joins it, and it commits once `materialize` has returned and the result has passed
 * its audits. An ingot_commit or ingot_rollback that has no ingot_begin ends it sooner.
 *
 * This runs a step that changes `relation`, in transactions of its own or in none, under that rule.
 */
static inline ingot_status ingot_change(ingot_ctx *ctx, const ingot_relation *relation,
                                        ingot_step step, void *argument)
{
    return ctx->services->change(ctx, relation, step, argument);
}

/*
 * Runs SQL that a user wrote, which may be several statements if it has no `parameters`. Unlike
 * ingot_query, it finds a function that writes wherever it is called, lets a procedure commit, and
 * where the engine has savepoints, leaves the implicit transaction usable if it fails.
 */
static inline ingot_status ingot_run_sql(ingot_ctx *ctx, const char *sql,
                                         const ingot_names *parameters, const ingot_rows **rows)
{
    return ctx->services->run_sql(ctx, sql, parameters, rows);
}

/* A transaction without retries. They nest, and a commit ends its level even when it fails. */
static inline ingot_status ingot_begin(ingot_ctx *ctx, uint32_t flags)
{
    return ctx->services->begin(ctx, flags);
}

static inline ingot_status ingot_commit(ingot_ctx *ctx)
{
    return ctx->services->commit(ctx);
}

static inline void ingot_rollback(ingot_ctx *ctx)
{
    ctx->services->rollback(ctx);
}

/* Runs `step` with a fresh `ctx->scope` and frees that afterwards, so a loop's memory stays flat.
 */
static inline ingot_status ingot_scoped(ingot_ctx *ctx, ingot_step step, void *argument)
{
    return ctx->services->scoped(ctx, step, argument);
}

/* A copy of the mapping kept for this destination. It is empty after a change of materialization,
 * and it outlasts a destination that was dropped by hand. */
static inline const ingot_value *ingot_state(ingot_ctx *ctx)
{
    return ctx->services->state(ctx);
}

/* Sets one entry, or all with a NULL key; a NULL value removes. The next commit that is not
 * INGOT_TRANSIENT saves it, and a rollback undoes what was set since its `begin`. */
static inline void ingot_set_state(ingot_ctx *ctx, const char *key, const ingot_value *value)
{
    ctx->services->set_state(ctx, key, value);
}

/* Reporting */

/* Adds to `rows_affected`, once the open transaction commits. The host's services count theirs. */
static inline void ingot_count_rows(ingot_ctx *ctx, int64_t rows)
{
    ctx->services->count_rows(ctx, rows);
}

/* Says that the plugin's own SQL changed data: once that commits, a failure tells the user so. */
static inline void ingot_mark_written(ingot_ctx *ctx)
{
    ctx->services->mark_written(ctx);
}

/* The `plan` of a materialization that makes its relation anew on every build. */
static inline ingot_status ingot_plan_replacement(ingot_ctx *ctx, ingot_plan *plan)
{
    plan->action = ctx->existing == NULL ? "create" : "replace";
    plan->replaces = true;
    return INGOT_OK;
}

/* Sets a field of the model's result, such as `action`, `reason`, `refresh` or `write_path`. */
static inline void ingot_report(ingot_ctx *ctx, const char *key, const ingot_value *value)
{
    ctx->services->report(ctx, key, value);
}

static inline void ingot_report_text(ingot_ctx *ctx, const char *key, const char *text)
{
    ingot_report(ctx, key, text == NULL ? NULL : ingot_new_text(ctx->scope, text));
}

#define ingot_log(ctx, level, ...)                                                                 \
    (ctx)->services->log(ctx, level, ingot_format((ctx)->scope, __VA_ARGS__))

/* Updates the live status. With a `total` above 0 it also shows the time left. */
static inline void ingot_progress(ingot_ctx *ctx, const char *message, int64_t done, int64_t total)
{
    ctx->services->progress(ctx, message, done, total);
}

/* Whether the run has been cancelled. Any thread may ask, until `materialize` returns. */
static inline bool ingot_cancelled(const ingot_ctx *ctx)
{
    return ctx->services->cancelled(ctx);
}

/* Calls a native function of the project or of a plugin. */
static inline ingot_status ingot_call_function(ingot_ctx *ctx, const char *name,
                                               const ingot_values *arguments, ingot_value **result)
{
    return ctx->services->call_function(ctx, name, arguments, result);
}

/* Whether the project builds this table, or declares it a source with `change_capture: true`. */
static inline bool ingot_may_capture(ingot_ctx *ctx, const ingot_relation *table)
{
    return ctx->services->may_capture(ctx, table);
}

#endif
