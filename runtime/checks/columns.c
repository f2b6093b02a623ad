#include "checks/columns.h"

ingot_status columns_pick(ingot_scope *scope, const ingot_columns *columns,
                          const ingot_names *names, const char *role, ingot_columns *picked)
{
    *picked = (ingot_columns){0};
    for (size_t i = 0; i < names->count; i++) {
        const ingot_column *column = NULL;
        INGOT_TRY(
            ingot_require_column(scope, columns, names->items[i], role, INGOT_NOWHERE, &column));
        if (ingot_find_column(picked, column->name) != column) {
            INGOT_PUSH(scope, *picked, column);
        }
    }
    return INGOT_OK;
}

const ingot_column *columns_counterpart(const ingot_columns *columns, const ingot_column *column,
                                        const ingot_columns *siblings)
{
    const ingot_column *found = ingot_find_column(columns, column->name);
    return found != NULL && ingot_find_column(siblings, found->name) == column ? found : NULL;
}

ingot_columns columns_except(ingot_scope *scope, const ingot_columns *columns,
                             const ingot_names *names)
{
    ingot_columns rest = {0};
    ingot_map *named = ingot_new_map(scope);
    for (size_t i = 0; i < names->count; i++) {
        const ingot_column *found = ingot_find_column(columns, names->items[i]);
        if (found != NULL) {
            ingot_map_put(scope, named, found->name, found);
        }
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (ingot_map_get(scope, named, columns->items[i]->name) != columns->items[i]) {
            INGOT_PUSH(scope, rest, columns->items[i]);
        }
    }
    return rest;
}

ingot_columns columns_join(ingot_scope *scope, const ingot_columns *first,
                           const ingot_columns *second)
{
    ingot_columns all = {0};
    for (size_t i = 0; i < first->count + second->count; i++) {
        INGOT_PUSH(scope, all,
                   i < first->count ? first->items[i] : second->items[i - first->count]);
    }
    return all;
}

const char *columns_without_domain(ingot_scope *scope, const ingot_column *column,
                                   const char *value)
{
    const char *base = ingot_base_type(column);
    return column->family != INGOT_FAMILY_OTHER || ingot_equal(base, column->type)
               ? value
               : ingot_sql(scope, "CAST(%s AS %s)", value, base);
}

const char *columns_list(ingot_scope *scope, const ingot_columns *columns, const char *alias)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, "%s.%I", alias, columns->items[i]->name);
    }
    return list.text;
}

size_t column_list_depth(ingot_scope *scope, const ingot_column *column)
{
    if (column->family != INGOT_FAMILY_LIST) {
        return 0;
    }
    const char *mark = ingot_sql(scope, "%{list_mark}");
    size_t depth = 0;
    for (const char *at = strcasestr(ingot_base_type(column), mark); at != NULL;
         at = strcasestr(at + 1, mark)) {
        depth++;
    }
    return depth;
}

const char *column_type_like(ingot_scope *scope, const char *scalar, const ingot_column *column)
{
    const char *type = scalar;
    for (size_t depth = column_list_depth(scope, column); depth > 0; depth--) {
        type = ingot_sql(scope, "%{list}(%s)", type);
    }
    return type;
}
