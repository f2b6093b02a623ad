/*
 * The SELECT that works out what a run does to a history.
 *
 * It gives the source's columns, then `_ingot_from` and `_ingot_to`, set on a version to insert,
 * and `_ingot_closes`, set where the current version of the row's key ends.
 */
#pragma once

#include <ingot/writes.h>

#include "warehouse/keys.h"

/* A request, with its names resolved against the table as it will be. */
typedef struct bound_history {
    const ingot_history *request;
    const ingot_relation *source; /* aligned to `columns` */
    const ingot_relation *target; /* aligned too; NULL for a new history */
    ingot_columns columns;        /* the source's */
    keyset keys;
    ingot_columns checked;          /* unused when there is an `updated_at` */
    const ingot_column *updated_at; /* each of these three may be NULL */
    const ingot_column *observed_at;
    const ingot_column *first_valid_from;
    const ingot_column *valid_from;
    const ingot_column *valid_to;
    const char *clock;        /* SQL for the time of the run, in the type of `valid_from` */
    const char *last_picture; /* SQL for the latest `observed_at` already loaded; may be NULL */
} bound_history;

const char *history_changes(ingot_ctx *ctx, const bound_history *history);
/* The changes that would start a history with one row a key. */
const char *history_first_versions(ingot_scope *scope, const bound_history *history);
/* What puts the rows of one key in order, as SQL over `source`; NULL if a key has only one. */
const char *history_order(ingot_scope *scope, const bound_history *history);
