/* Inbound foreign keys, and how a table under them gets new rows without firing their actions. */
#pragma once

#include "wire/session.h"

typedef struct postgres_reference {
    const char *name;
    const char *child; /* the referring table, as SQL */
    ingot_names child_columns;
    ingot_names key; /* the columns referred to */
    bool from_itself;
    bool readable; /* our role sees every row of the child */
    bool waits;    /* it lets a row go that the same statement puts back */
    bool acts;     /* it cascades or sets a value, instead of refusing */
} postgres_reference;

typedef INGOT_LIST(postgres_reference) postgres_references;

/* The first queues the query, and the second reads its rows after a flush. A reference to the
 * primary key comes first. */
const ingot_rows *postgres_queue_references(ingot_connection *connection,
                                            const ingot_relation *table);
ingot_status postgres_read_references(ingot_scope *scope, const ingot_rows *rows,
                                      postgres_references *references);

/* Deletes, updates and inserts by the first reference's key. The caller has locked out writers,
 * which also holds off new referring rows. `*count` is of the rows that were written. */
ingot_status postgres_refill_by_key(ingot_connection *connection, const ingot_relation *table,
                                    const ingot_relation *staged,
                                    const postgres_references *references,
                                    const ingot_names *columns, const ingot_names *updatable,
                                    int64_t *count);
