/* The latest rows that a write leaves in its table, and the same stretch from any query. */
#pragma once

#include <ingot/changes.h>

typedef struct sample {
    ingot_ctx *ctx;
    const ingot_window *window;
    const ingot_write *write;
    ingot_columns given;         /* the query's, as they would be stored */
    ingot_columns shared;        /* of the query and the table, each in a type that holds both */
    ingot_columns keys;          /* among those */
    const ingot_relation *delta; /* the window's rows, if they replace stored rows by key */
    const ingot_relation *stored;
    bool is_complete; /* `stored` has every row that the write leaves */
    const ingot_window
        *stretch; /* of it and of the query's rows beside it; NULL if there are none */
} sample;

/* Stages the stored rows. Everything that is staged here has the `shared` columns. */
ingot_status sample_take(ingot_ctx *ctx, const ingot_window *window, const ingot_write *write,
                         sample *taken);

/* Stages what the model's query gives in the stretch. */
ingot_status sample_stage_new(const sample *self, const ingot_relation **staged);
/* The same for another query, which has these `columns`. What it lacks is NULL. */
ingot_status sample_stage_old(const sample *self, const char *query, const ingot_columns *columns,
                              const ingot_relation **staged);
