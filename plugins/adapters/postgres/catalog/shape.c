#include "catalog/shape.h"

#include "catalog/catalog.h"
#include "wire/query.h"

/* clang-format off */
enum { NAME, STAGED_TYPE, PRESENT_POSITION, SAME_TYPE };
static const char shape_query[] =
    "SELECT attname, CASE WHEN new.attnum > 0 THEN " POSTGRES_FULL_TYPE("new") " END, old.attnum,\n"
    "       (new.atttypid, new.atttypmod, new.attcollation)\n"
    "       = (old.atttypid, old.atttypmod, old.attcollation)\n"
    "FROM (SELECT * FROM pg_attribute\n"
    "      WHERE attrelid = $3::regclass AND attnum > 0 AND NOT attisdropped) AS new\n"
    "FULL JOIN (SELECT * FROM pg_attribute\n"
    "           WHERE attrelid = " POSTGRES_RELATION_OID "\n"
    "             AND attnum > 0 AND NOT attisdropped) AS old USING (attname)\n"
    "ORDER BY new.attnum";
/* clang-format on */

const ingot_rows *postgres_queue_shape(ingot_connection *connection, const ingot_relation *staged,
                                       const ingot_relation *destination)
{
    return POSTGRES_ASK(connection, shape_query, destination->schema, destination->name,
                        staged->sql);
}

/* `position` is the column's in the destination, from 1, or 0 if it is new. */
static void add_column(ingot_scope *scope, postgres_shape *shape, const ingot_column *column,
                       int64_t position, bool same_type)
{
    INGOT_PUSH(scope, shape->columns, column->name);
    if (position == 0) {
        INGOT_PUSH(scope, shape->added, column);
        return;
    }
    if (!same_type) {
        INGOT_PUSH(scope, shape->retyped, column);
    }
    shape->reordered |= position < shape->last_position;
    shape->adds_inside |= shape->added.count > 0;
    shape->last_position = position;
}

postgres_shape postgres_read_shape(ingot_scope *scope, const ingot_rows *rows)
{
    postgres_shape shape = {0};
    for (size_t row = 0; row < rows->count; row++) {
        const ingot_column *column =
            INGOT_MAKE(scope, ingot_column, .name = ingot_cell(rows, row, NAME),
                       .type = ingot_cell(rows, row, STAGED_TYPE));
        if (column->type == NULL) {
            INGOT_PUSH(scope, shape.removed, column->name);
        } else {
            add_column(scope, &shape, column, postgres_integer(rows, row, PRESENT_POSITION),
                       postgres_boolean(rows, row, SAME_TYPE));
        }
    }
    return shape;
}

postgres_shape postgres_compare_columns(ingot_scope *scope, const ingot_columns *before,
                                        const ingot_columns *after)
{
    postgres_shape shape = {0};
    const ingot_names old = ingot_column_names(scope, before);
    for (size_t i = 0; i < after->count; i++) {
        const ingot_column *column = after->items[i];
        size_t position = old.count;
        while (position > 0 && !ingot_equal(old.items[position - 1], column->name)) {
            position--;
        }
        add_column(scope, &shape, column, (int64_t)position,
                   position > 0 && ingot_equal(before->items[position - 1]->type, column->type));
    }
    shape.removed = postgres_names_without(scope, &old, &shape.columns);
    return shape;
}

ingot_names postgres_changed_columns(ingot_scope *scope, const ingot_names *removed,
                                     const ingot_columns *retyped)
{
    ingot_names changed = ingot_column_names(scope, retyped);
    for (size_t i = 0; i < removed->count; i++) {
        INGOT_PUSH(scope, changed, removed->items[i]);
    }
    return changed;
}

const char *postgres_first_shared(const ingot_names *names, const ingot_names *others)
{
    for (size_t i = 0; i < names->count; i++) {
        if (ingot_contains(others, names->items[i])) {
            return names->items[i];
        }
    }
    return NULL;
}

ingot_names postgres_names_without(ingot_scope *scope, const ingot_names *names,
                                   const ingot_names *unwanted)
{
    ingot_names rest = {0};
    for (size_t i = 0; i < names->count; i++) {
        if (!ingot_contains(unwanted, names->items[i])) {
            INGOT_PUSH(scope, rest, names->items[i]);
        }
    }
    return rest;
}

const char *postgres_without_collation(ingot_scope *scope, const char *type)
{
    const char *clause = strstr(type, " COLLATE ");
    return clause == NULL ? type : ingot_copy_bytes(scope, type, (size_t)(clause - type));
}
