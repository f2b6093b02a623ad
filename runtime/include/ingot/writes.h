/*
 * Keyed writes, history and schema changes, as services of a ctx. The rules of materialization.h
 * for ownership and threads hold here.
 */
#ifndef INGOT_WRITES_H
#define INGOT_WRITES_H

#include <ingot/materialization.h>

enum {
    INGOT_WRITE_APPEND = 0,
    INGOT_WRITE_DELETE_INSERT = 1, /* deletes rows that pass `window`, and those of a source key */
    INGOT_WRITE_MERGE = 2,         /* a key repeated in the source is an error */
};

/* Columns match by name, and in every key NULL matches NULL. */
typedef struct ingot_write {
    size_t size;
    int32_t strategy;
    const ingot_relation *target; /* inspected if its `columns` are empty; `sql` alone is enough */
    const ingot_relation *source; /* likewise; stored, or INGOT_QUERY */
    ingot_names columns;          /* empty for all that both sides have */
    ingot_names keys;
    ingot_names exclude_columns; /* that a merge's update leaves alone */
    const char *window;          /* a condition on the target's columns; may be NULL */
} ingot_write;

/* Append-only. Use the wrappers below. */
struct ingot_write_services {
    size_t size;
    ingot_status (*write)(ingot_ctx *ctx, const ingot_write *write, int64_t *rows);
};

/* Applies the write whole, in a transaction of its own if none is open. `rows` may be NULL. */
static inline ingot_status ingot_write_rows(ingot_ctx *ctx, const ingot_write *write, int64_t *rows)
{
    return ctx->writes->write(ctx, write, rows);
}

#endif
