/*
 * The columns of one CSV file, or of several that are typed together. Each file is opened as a
 * sheet, which matches its header to these columns by name and shows them its values. When all have
 * been observed, the columns settle on their types.
 */
#pragma once

#include "seed/column.h"

typedef struct table_column {
    seed_column *typing;
    const char *name;
    bool is_kept; /* it has a name in some header, or else holds a value */
    size_t index; /* in `kept`, once settled */
} table_column;

typedef struct csv_table {
    ingot_scope *scope;
    csv_settings stated;
    ingot_columns declared;
    ingot_map *by_name; /* in lower case */
    INGOT_LIST(table_column *) columns;
    mark_evidence evidence;
    ingot_place first_header;

    /* Once settled. */
    INGOT_LIST(table_column *) kept;
    ingot_columns settled; /* one for each of `kept` */
    diagnostics remarks;   /* warnings alone */
} csv_table;

/* `declared` may be NULL. */
csv_table *table_new(ingot_scope *scope, csv_settings settings, const ingot_columns *declared);

/* The column of this name in any letter case, or NULL. */
table_column *table_find(const csv_table *self, ingot_scope *scratch, const char *name);
table_column *table_add(csv_table *self, const char *name, ingot_place header);

ingot_status table_settle(csv_table *self);

/* Fails if one of the `declared` columns is not among `names`, which are those of `file`. */
ingot_status table_require_declared(ingot_scope *scope, const ingot_columns *declared,
                                    const ingot_names *names, const char *file);
/* The declared column of this name in any letter case, or NULL. */
const ingot_column *table_find_declared(const ingot_columns *declared, const char *name);
