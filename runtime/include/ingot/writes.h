/*
 * Keyed writes, history and schema changes, as services of a ctx. The rules of materialization.h
 * for ownership and threads hold here.
 *
 * Columns match by name, and in every key NULL matches NULL. A type without equality compares as
 * text. A relation whose `columns` are empty is inspected, so its `sql` alone is enough.
 * A write that would round a value or drop a column fails, unless the model's header says
 * `on_schema_change ignore`.
 */
#ifndef INGOT_WRITES_H
#define INGOT_WRITES_H

#include <ingot/materialization.h>

/* How a table follows its source's columns. With none of these, it stays as it is. */
enum {
    INGOT_ADD_COLUMNS = 1U << 0,
    INGOT_DROP_COLUMNS = 1U << 1,
    INGOT_WIDEN_COLUMNS = 1U << 2, /* never narrows; an error when no type holds both sides */
    INGOT_REFUSE_CHANGES = 1U << 3,
};

/* The words of an `on_schema_change` option. */
#define INGOT_SCHEMA_POLICIES "append_new_columns sync_all_columns ignore fail"

static inline uint32_t ingot_schema_policy(const char *word)
{
    if (ingot_equal(word, "ignore")) {
        return 0;
    }
    if (ingot_equal(word, "fail")) {
        return INGOT_REFUSE_CHANGES;
    }
    return INGOT_ADD_COLUMNS | INGOT_WIDEN_COLUMNS |
           (ingot_equal(word, "sync_all_columns") ? INGOT_DROP_COLUMNS : 0);
}

enum {
    INGOT_WRITE_APPEND = 0,
    INGOT_WRITE_DELETE_INSERT = 1, /* deletes rows that pass `window`, and those of a source key */
    INGOT_WRITE_MERGE = 2,         /* a key repeated in the source is an error */
    /* Adds the rows that the target does not hold yet, counting duplicates. A row is known by its
     * `keys`; without any, by its `identity`, among the target's rows that pass `window`. */
    INGOT_WRITE_APPEND_MISSING = 3,
};

typedef struct ingot_write {
    size_t size;
    int32_t strategy;
    const ingot_relation *target;
    const ingot_relation *source; /* stored, or INGOT_QUERY */
    ingot_names columns;          /* empty for all that both sides have */
    ingot_names keys;
    ingot_names exclude_columns; /* that a merge's update leaves alone */
    const char *window;          /* a condition on the target's columns; may be NULL */
    uint32_t schema_policy;
    ingot_names identity; /* empty for all the columns that the target already had */
    /* With an `identity`: when the target holds a row that the source lacks, and the source has a
     * new one with the same value here, they may be one row, so the write fails. May be NULL. */
    const char *cursor;
    /* The source was staged for this write alone. ingot_publish_write then also runs the delta's
     * audits on it, and drops it, in fewer round trips than a caller could. */
    bool source_is_delta;

    /* Since ABI 1.1 */

    /* For an append, or a delete_insert without keys: a condition on the columns of either side.
     * Source rows that pass may have been written before, so only those that the target lacks are
     * added. They are known by their `identity`. May be NULL. */
    const char *reread;
    /* For a delete_insert without keys: a source row outside `window` replaces the target's rows
     * that have its value of `cursor`. */
    bool replaces_values;
} ingot_write;

/* What the rows given to a history are. */
enum {
    INGOT_HISTORY_CURRENT = 0,  /* the present state: one row a key */
    INGOT_HISTORY_PICTURES = 1, /* each `observed_at` is a complete picture */
    INGOT_HISTORY_CHANGES = 2,  /* each row is a version */
};

/* Type 2 history: a version holds from `valid_from` until just before `valid_to`. */
typedef struct ingot_history {
    size_t size;
    int32_t input;
    const ingot_relation *target; /* the destination, inspected; NULL starts a new history */
    const ingot_relation *source; /* stored; NULL for the model's query */
    ingot_names keys;
    /* A strictly newer value opens a version. If NULL, a difference in `check_columns` does. */
    const char *updated_at;
    ingot_names check_columns; /* empty for all */
    const char *observed_at;   /* if NULL, rows are observed at the time of the run */
    /* A key's first version starts at this column's value, or at the time of the run. With neither,
     * it starts as any other version does. */
    const char *first_valid_from;
    bool first_valid_from_run;
    bool close_missing; /* close the keys that left the input */
    const char *valid_from;
    const char *valid_to;
    const char *is_current; /* NULL for no such column */
    bool audit_current; /* audits see only the current versions, so that a key can be `unique` */
    uint32_t schema_policy;
} ingot_history;

/* Append-only. Use the wrappers below. */
struct ingot_write_services {
    size_t size;
    ingot_status (*write)(ingot_ctx *ctx, const ingot_write *write, int64_t *rows);
    ingot_status (*publish)(ingot_ctx *ctx, const ingot_write *write, const ingot_value *state);
    ingot_status (*check_unique)(ingot_ctx *ctx, const ingot_relation *relation,
                                 const ingot_names *keys);
    ingot_status (*collapse)(ingot_ctx *ctx, const ingot_write *write, const char *sequence,
                             const ingot_relation **collapsed);
    ingot_status (*plan_alteration)(ingot_ctx *ctx, const ingot_relation *table,
                                    const ingot_columns *columns, uint32_t schema_policy,
                                    const ingot_alteration **alteration);
    ingot_status (*prepare_target)(ingot_ctx *ctx, const ingot_relation **target);
    ingot_status (*shape_history)(ingot_ctx *ctx, const ingot_history *history,
                                  ingot_columns *columns);
    ingot_status (*publish_history)(ingot_ctx *ctx, const ingot_history *history,
                                    const ingot_value *state);
    ingot_status (*source_to_append)(ingot_ctx *ctx, const char *sql, bool audit,
                                     const ingot_relation **source);
};

/* Applies the write whole, in a transaction of its own if none is open. `rows` may be NULL. */
static inline ingot_status ingot_write_rows(ingot_ctx *ctx, const ingot_write *write, int64_t *rows)
{
    return ctx->writes->write(ctx, write, rows);
}

/*
 * Writes to the destination and audits it as it then stands. The rows commit with the entries of
 * `state`, where a null one removes; `state` may be NULL. A wait for a lock is retried.
 */
static inline ingot_status ingot_publish_write(ingot_ctx *ctx, const ingot_write *write,
                                               const ingot_value *state)
{
    return ctx->writes->publish(ctx, write, state);
}

/*
 * The model's rows as the source of a plain append. That is `sql` itself, so that the rows are
 * written once, unless they must be staged to be cast, to cross engines or, with `audit`, to pass
 * the delta's audits.
 */
static inline ingot_status ingot_source_to_append(ingot_ctx *ctx, const char *sql, bool audit,
                                                  const ingot_relation **source)
{
    return ctx->writes->source_to_append(ctx, sql, audit, source);
}

/* Fails, naming the key, if two rows have the same one. */
static inline ingot_status ingot_check_unique(ingot_ctx *ctx, const ingot_relation *relation,
                                              const ingot_names *keys)
{
    return ctx->writes->check_unique(ctx, relation, keys);
}

/*
 * For a `write->source` that several deltas were appended to, and `sequence`, SQL that orders those
 * deltas: a staged table of what writing them in turn would have left. That is the source itself
 * when no key recurs, which makes this far cheaper than the writes.
 */
static inline ingot_status ingot_collapse(ingot_ctx *ctx, const ingot_write *write,
                                          const char *sequence, const ingot_relation **collapsed)
{
    return ctx->writes->collapse(ctx, write, sequence, collapsed);
}

/* What a write of rows with these `columns` would do to the inspected table. Sends nothing. */
static inline ingot_status ingot_plan_alteration(ingot_ctx *ctx, const ingot_relation *table,
                                                 const ingot_columns *columns,
                                                 uint32_t schema_policy,
                                                 const ingot_alteration **alteration)
{
    return ctx->writes->plan_alteration(ctx, table, columns, schema_policy, alteration);
}

/* The existing table, ready for writes: if ingot_needs_rebuild, its rows are moved over first. */
static inline ingot_status ingot_prepare_target(ingot_ctx *ctx, const ingot_relation **target)
{
    return ctx->writes->prepare_target(ctx, target);
}

/* Checks the history against its source's `columns`, and adds those that it keeps itself. */
static inline ingot_status ingot_shape_history(ingot_ctx *ctx, const ingot_history *history,
                                               ingot_columns *columns)
{
    return ctx->writes->shape_history(ctx, history, columns);
}

/*
 * Audits the source as a delta, closes and opens versions, audits the result, and publishes it with
 * `state`, as ingot_publish_write does. Afterwards a key has at most one current row, its versions
 * do not overlap, and those that were closed have not changed. Uses the state's entry "history".
 */
static inline ingot_status ingot_publish_history(ingot_ctx *ctx, const ingot_history *history,
                                                 const ingot_value *state)
{
    return ctx->writes->publish_history(ctx, history, state);
}

/* Why the destination holds nothing that `materialization` could add to; NULL if it does. A table
 * that Ingot did not build is taken as it is, and so is one whose rows it inherits. */
static inline const char *ingot_reason_to_create(ingot_ctx *ctx, const char *materialization)
{
    const char *previous = ctx->previous_materialization;
    if (ctx->existing == NULL) {
        return "first run";
    }
    if (previous != NULL && !ingot_equal(previous, materialization) && !ctx->inherits_rows) {
        return ingot_format(ctx->scope, "it was materialized as %s", previous);
    }
    return ctx->existing->kind == INGOT_TABLE ? NULL : "it is not a table";
}

#endif
