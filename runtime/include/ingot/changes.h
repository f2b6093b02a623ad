/*
 * What has changed above a model that gathers its rows over several runs, as services of a ctx.
 * They serve a materialization with the traits INGOT_ACCUMULATES and INGOT_TAKES_CURSOR, since ABI
 * 1.1. The rules of materialization.h for ownership and threads hold here.
 *
 * A publication stores the ctx's `version`. A change is thus found by every run until one
 * publishes.
 */
#ifndef INGOT_CHANGES_H
#define INGOT_CHANGES_H

#include <ingot/cursors.h>
#include <ingot/writes.h>

/* How the model differs from what its table was last written with. */
typedef struct ingot_changes {
    size_t size;
    const char *reason; /* such as: "orders" was rebuilt. NULL if the logic is the same */
    bool own_query;     /* the model's own SQL was edited */
    bool key;           /* its unique_key differs, which alone gives no `reason` */
    /* Differs between two runs if the version does, or an incremental model upstream was rebuilt.
     */
    const char *basis;
    /* How far the incremental models upstream have written. Keep it with the rows that follow it.
     */
    const ingot_value *seen;
} ingot_changes;

/* How far back a window must go for the rows that were written upstream. */
typedef struct ingot_reach {
    size_t size;
    const char *value;       /* for ingot_position.reach; NULL if the window is wide enough */
    const char *parent;      /* the model that wrote them */
    const ingot_value *seen; /* to keep, in place of that of the changes */
    bool keeps;              /* for ingot_position.reach_keeps: other inputs may have lost rows */
    /* Rows have moved away from this stretch, so a period there may rightly become empty. Both are
     * NULL if none has. */
    const char *moved_from;
    const char *moved_until;
} ingot_reach;

/* Stored rows, beside those that the query gives now. */
typedef struct ingot_comparison {
    size_t size;
    bool all_equal; /* every row that the write leaves was compared, and found equal */
    /* A sentence and some rows, which show that the logic changed stored values; or NULL. */
    const char *evidence;
} ingot_comparison;

/* Append-only. Use the wrappers below. */
struct ingot_change_services {
    size_t size;
    const ingot_changes *(*find)(ingot_ctx *ctx);
    ingot_status (*find_reach)(ingot_ctx *ctx, const ingot_window *window, const ingot_value *seen,
                               const ingot_reach **reach);
    ingot_status (*find_loss)(ingot_ctx *ctx, const ingot_window *window, const char *start,
                              const char *end, const char **loss);
    ingot_status (*compare_stored)(ingot_ctx *ctx, const ingot_window *window,
                                   const ingot_write *write, const ingot_comparison **comparison);
    ingot_status (*publish_window)(ingot_ctx *ctx, const ingot_window *window,
                                   const ingot_write *write, const ingot_value *state);
    void (*mark_rebuild)(ingot_ctx *ctx);
};

/* Sends nothing. */
static inline const ingot_changes *ingot_find_changes(ingot_ctx *ctx)
{
    return ctx->changes->find(ctx);
}

/*
 * Looks at the rows that incremental models upstream have written since `seen`, which is NULL if
 * none was kept. Warns where it cannot tell which of the model's rows those lead to.
 */
static inline ingot_status ingot_find_reach(ingot_ctx *ctx, const ingot_window *window,
                                            const ingot_value *seen, const ingot_reach **reach)
{
    return ctx->changes->find_reach(ctx, window, seen, reach);
}

/*
 * What the table would lose if the window's rows replaced its own from `start` until just before
 * `end`, either of which may be NULL: a phrase that names the periods left empty, or NULL for none.
 * Without a window, the whole query replaces the table, and any lost key or row counts.
 */
static inline ingot_status ingot_find_loss(ingot_ctx *ctx, const ingot_window *window,
                                           const char *start, const char *end, const char **loss)
{
    return ctx->changes->find_loss(ctx, window, start, end, loss);
}

/* Computes again the latest rows of `write->target` that a write of the window would leave. */
static inline ingot_status ingot_compare_stored(ingot_ctx *ctx, const ingot_window *window,
                                                const ingot_write *write,
                                                const ingot_comparison **comparison)
{
    return ctx->changes->compare_stored(ctx, window, write, comparison);
}

/* As ingot_publish_write, for the window's staged rows. It also records how far back they change
 * the table, for the ingot_find_reach of the models downstream. */
static inline ingot_status ingot_publish_window(ingot_ctx *ctx, const ingot_window *window,
                                                const ingot_write *write, const ingot_value *state)
{
    return ctx->changes->publish_window(ctx, window, write, state);
}

/* Says that what this build publishes replaces all the table's rows, which is a change to the
 * models downstream. */
static inline void ingot_mark_rebuild(ingot_ctx *ctx)
{
    ctx->changes->mark_rebuild(ctx);
}

#endif
