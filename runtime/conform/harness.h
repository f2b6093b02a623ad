/* The harness builds the sample project for the kit's checks, and inspects the result. */
#pragma once

#include "conform/sample.h"
#include "connection/pool.h"

typedef enum input_rows { ROWS_FIRST, ROWS_SECOND, ROWS_NONE, ROWS_WITH_NULL_KEY } input_rows;

typedef struct harness {
    ingot_scope *scope; /* of the check at hand */
    ingot_scope *lasting;
    sample sample;
    pool *pool;
    ingot_connection *connection; /* the harness's own */
    const compiled_project *plain;
    const compiled_project *compiled; /* what harness_build builds */
    const node *model;                /* in `compiled` */
    const char *run_id;
    int64_t builds;
    bool adopts; /* builds run with --adopt, until the next reset */
    ingot_columns input_columns;
    int64_t input_count;
    ingot_names
        volatile_columns; /* columns that differ between two equal builds, such as a clock's */
    const char *remark;   /* a note from the current check, shown although it passes */
} harness;

typedef struct build_options {
    bool full_refresh;
    interceptor interceptor;
} build_options;

/* The destination and what surrounds it. */
typedef struct observation {
    bool exists;
    size_t row_count;
    const char *rows;  /* the same text for the same columns and rows, in any order */
    int64_t relations; /* in the scratch schema */
    bool has_working;  /* working relations are still recorded */
} observation;

ingot_status harness_open(ingot_scope *scope, const kit_request *request, harness *self,
                          diagnostics *found);
/* Removes the scratch schemas. Call it even if harness_open failed. */
void harness_close(harness *self);

/* Makes the harness allocate in `scope` from now on. */
void harness_use_scope(harness *self, ingot_scope *scope);

/* Empties the scratch schema, and goes back to the plain model and the first rows. */
ingot_status harness_reset(harness *self);
ingot_status harness_vary(harness *self, variation how);
ingot_status harness_feed(harness *self, input_rows which);

/* `*failure` is NULL if the model was built. The call fails only if the kit cannot go on. */
ingot_status harness_try_build(harness *self, build_options options, const ingot_error **failure);
/* A build that has to succeed. `which` names it in the error, as in "the first build". */
ingot_status harness_build(harness *self, const char *which);

ingot_status harness_observe(harness *self, observation *seen);
/* Finds the volatile columns, by making the same two builds twice. */
ingot_status harness_calibrate(harness *self);

/* Fails the current check. */
#define harness_fail(self, ...) ingot_fail((self)->scope, "check_failed", __VA_ARGS__)
