#include "catalog/catalog.h"

#include "wire/builtin_types.h"
#include "wire/query.h"

/* clang-format off */

enum { COLUMN_NAME, COLUMN_NOT_NULL, COLUMN_COMMENT, COLUMN_TYPE };
static const char columns_query[] =
    "SELECT a.attname, a.attnotnull,\n"
    "       (SELECT description FROM pg_description\n"
    "        WHERE objoid = a.attrelid AND classoid = 'pg_class'::regclass\n"
    "          AND objsubid = a.attnum),\n"
    "       t.*\n"
    "FROM pg_attribute AS a,\n"
    "     LATERAL (SELECT " POSTGRES_TYPE_CELLS("t", "a.atttypmod") "\n"
    "              FROM pg_type AS t WHERE t.oid = a.atttypid OFFSET 0) AS t\n"
    "WHERE a.attrelid = " POSTGRES_RELATION_OID "\n"
    "  AND a.attnum > 0 AND NOT a.attisdropped\n"
    "ORDER BY a.attnum";

/* clang-format on */

int32_t postgres_kind(const char *relkind)
{
    switch (relkind[0]) {
    case 'r':
    case 'p':
        return INGOT_TABLE;
    case 'v':
        return INGOT_VIEW;
    case 'm':
        return INGOT_NATIVE_VIEW;
    default:
        return INGOT_OTHER_RELATION;
    }
}

const char *postgres_keyword(int32_t kind)
{
    if (kind == INGOT_VIEW) {
        return "VIEW";
    }
    return kind == INGOT_NATIVE_VIEW ? "MATERIALIZED VIEW" : "TABLE";
}

Oid postgres_read_type(ingot_scope *scope, ingot_column *column, const ingot_rows *rows, size_t row,
                       size_t first)
{
    enum { TYPE_NAME, TYPE_OID, TYPE_CATEGORY, TYPE_BOTTOM };
    const char *json = ingot_cell(rows, row, first + TYPE_BOTTOM);
    ingot_value *bottom = NULL;
    if (json != NULL) {
        (void)ingot_from_json(scope, json, &bottom);
    }
    const Oid base =
        (Oid)ingot_get_integer(bottom, "oid", postgres_integer(rows, row, first + TYPE_OID));
    column->type = ingot_cell(rows, row, first + TYPE_NAME);
    column->base_type = ingot_get_text(bottom, "type", NULL);
    postgres_set_family(column, base);
    if (column->family != INGOT_FAMILY_OTHER) {
        return base;
    }
    const char category =
        *ingot_get_text(bottom, "category", ingot_cell(rows, row, first + TYPE_CATEGORY));
    const char *equality = ingot_get_text(bottom, "equality", NULL);
    /* Dates, enums, addresses, numbers, ranges, strings and bit strings all have an equality. */
    column->lacks_equality = equality == NULL && strchr("BDEINRSV", category) == NULL;
    if (category == 'A' || ingot_get_integer(bottom, "lists", 0) > 0) {
        column->family = INGOT_FAMILY_LIST;
    } else {
        column->equality = equality;
    }
    return base;
}

const ingot_rows *postgres_queue_columns(ingot_connection *connection,
                                         const ingot_relation *relation)
{
    return POSTGRES_ASK(connection, columns_query, relation->schema, relation->name);
}

ingot_columns postgres_read_columns(ingot_scope *scope, const ingot_rows *rows)
{
    ingot_columns columns = {0};
    for (size_t row = 0; row < rows->count; row++) {
        ingot_column *column =
            INGOT_MAKE(scope, ingot_column, .name = ingot_cell(rows, row, COLUMN_NAME),
                       .not_null = postgres_boolean(rows, row, COLUMN_NOT_NULL),
                       .comment = ingot_cell(rows, row, COLUMN_COMMENT));
        postgres_read_type(scope, column, rows, row, COLUMN_TYPE);
        INGOT_PUSH(scope, columns, column);
    }
    return columns;
}
