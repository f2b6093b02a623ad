/*
 * The SELECT that works out what a run does to a history.
 *
 * It gives the source's columns, then `_ingot_from` and `_ingot_to`, set on a version to insert,
 * and `_ingot_closes`, set where the current version of the row's key ends. Of the present state, a
 * row that is older than its key's current version has none of the three.
 */
#pragma once

#include "services/history/binding.h"

/* For input that holds history, selects the rows that are later than what the target has. */
const char *history_unseen_rows(ingot_ctx *ctx, const bound_history *history);
/* Returns that SELECT. Input that holds history must first be reduced to its unseen rows. */
const char *history_changes(ingot_ctx *ctx, const bound_history *history);
/* The changes that would start a history with one row a key. */
const char *history_first_versions(ingot_scope *scope, const bound_history *history);
/* For input that holds history, selects the keys of the rows that match no version in the
 * target. */
const char *history_unrecorded_rows(ingot_ctx *ctx, const bound_history *history);
/* What puts the rows of one key in order, as SQL over `source`; NULL if a key has only one. */
const char *history_order(ingot_scope *scope, const bound_history *history);
