/* Whether a model's query can be refreshed incrementally, and by which key. It changes nothing. */
#pragma once

#include "analysis/lineage.h"

/* An output column by which touched rows are found, deleted and computed again. */
typedef struct key_column {
    field *field;
    const ingot_column *column; /* as the view stores it */
    bool converted;             /* a declared type makes that differ from the query's */
} key_column;

typedef struct analysis {
    const char *obstacle; /* why a refresh must be full; if set, nothing else is */
    lineage lineage;
    INGOT_LIST(key_column) key;
    ingot_change_logs logs;  /* not yet inspected */
    const char *signature;   /* of all that the engine resolved the query and its rules to */
    const char *definitions; /* of the objects that those depend on in their turn */
    bool is_opaque;          /* the obstacle is only a function whose body cannot be followed */
    const char *view_epoch;  /* NULL if the view does not exist */
} analysis;

/* Keeps to `earlier_key` if it still serves, so that a new index or new statistics do not call for
 * other logs. Fails only as the query itself would. */
ingot_status analysis_run(ingot_ctx *ctx, const ingot_names *earlier_key, analysis *self);

field_list analysis_key_fields(ingot_scope *scope, const analysis *self);
ingot_names analysis_key_names(ingot_scope *scope, const analysis *self);
