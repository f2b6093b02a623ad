/*
 * One refresh of one view: what is decided about it, and the state that it leaves for the next.
 *
 * Deciding takes two steps. refresh_begin looks at the definition, and refresh_assess, inside a
 * snapshot, at the logs. `plan` and `materialize` both take them.
 */
#pragma once

#include "edits.h"
#include "keys.h"

typedef enum refresh_kind { REFRESH_NONE, REFRESH_INCREMENTAL, REFRESH_FULL } refresh_kind;

typedef struct refresh {
    refresh_kind kind;
    const char *reason;
    bool starts_over; /* nothing stored carries over: a first build, or a new definition */
    bool native;
    const ingot_value *state; /* as the last refresh left it */
    analysis analysis;
    touched_keys keys;
    edit_watch edits;
} refresh;

/* Leaves `kind` at REFRESH_INCREMENTAL unless it must be full. Fails where the policy says so. */
ingot_status refresh_begin(ingot_ctx *ctx, refresh *self);
/* Decides `kind`, and finds the keys. If `kind` has become full, roll the transaction back. */
ingot_status refresh_assess(ingot_ctx *ctx, refresh *self);

/* The logs of the tables, and then the view's own; none if changes are not captured. */
ingot_change_logs refresh_list_logs(ingot_ctx *ctx, const refresh *self);

/* Turns an incremental refresh into a full one. */
void refresh_give_up(refresh *self, const char *reason);
/* Fails if the refresh has become a full one and the policy forbids that. */
ingot_status refresh_check_strict(ingot_ctx *ctx, const refresh *self);

/* Sets the state, for the open transaction to commit. The logs must have been inspected. */
void refresh_save_state(ingot_ctx *ctx, const refresh *self);
/* When the view was last refreshed, in seconds since 1970; -1 if it never was. */
int64_t refresh_last_time(ingot_ctx *ctx);

static inline bool refresh_policy_is(const ingot_ctx *ctx, const char *policy)
{
    return ingot_is(ctx->options, "refresh_policy", policy);
}
