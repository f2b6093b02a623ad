#include "seed/table.h"

#include "base/text.h"

csv_table *table_new(ingot_scope *scope, csv_settings settings, const ingot_columns *declared)
{
    csv_table *self = INGOT_NEW(scope, csv_table);
    *self = (csv_table){.scope = scope,
                        .stated = settings,
                        .declared = declared != NULL ? *declared : (ingot_columns){0},
                        .by_name = ingot_new_map(scope)};
    return self;
}

table_column *table_find(const csv_table *self, ingot_scope *scratch, const char *name)
{
    return ingot_map_get(scratch, self->by_name, text_lower(scratch, name));
}

const ingot_column *table_find_declared(const ingot_columns *declared, const char *name)
{
    for (size_t i = 0; i < declared->count; i++) {
        if (strcasecmp(declared->items[i]->name, name) == 0) {
            return declared->items[i];
        }
    }
    return NULL;
}

table_column *table_add(csv_table *self, const char *name, ingot_place header)
{
    ingot_scope *scope = self->scope;
    const ingot_column *declared = table_find_declared(&self->declared, name);
    table_column *column = INGOT_NEW(scope, table_column);
    *column = (table_column){.name = ingot_copy(scope, name), .is_kept = declared != NULL};
    column->typing = seed_column_new(
        scope, column->name,
        declared != NULL ? declared : INGOT_MAKE(scope, ingot_column, .place = header),
        &self->stated);
    ingot_map_put(scope, self->by_name, text_lower(scope, name), column);
    INGOT_PUSH(scope, self->columns, column);
    return column;
}

ingot_status table_settle(csv_table *self)
{
    char *mark = &self->evidence.proven;
    for (size_t i = 0; i < self->columns.count && *mark != ','; i++) {
        const char proven = seed_column_proven_mark(self->columns.items[i]->typing, self->evidence);
        *mark = (char)(proven != 0 ? proven : *mark);
    }
    for (size_t i = 0; i < self->columns.count; i++) {
        table_column *column = self->columns.items[i];
        const ingot_column *settled = NULL;
        if (!column->is_kept) {
            continue;
        }
        INGOT_TRY(seed_column_settle(column->typing, self->evidence, &settled));
        seed_column_explain(column->typing, &self->remarks);
        column->index = self->kept.count;
        INGOT_PUSH(self->scope, self->kept, column);
        INGOT_PUSH(self->scope, self->settled, settled);
    }
    return INGOT_OK;
}

ingot_status table_require_declared(ingot_scope *scope, const ingot_columns *declared,
                                    const ingot_names *names, const char *file)
{
    for (size_t i = 0; i < declared->count; i++) {
        const ingot_column *column = declared->items[i];
        size_t at = 0;
        while (at < names->count && strcasecmp(names->items[at], column->name) != 0) {
            at++;
        }
        if (at == names->count) {
            ingot_fail_at(scope, column->place, "unknown_column",
                          "declared column \"%s\" is not in \"%s\"", column->name, file);
            return ingot_suggest(scope, column->name, names);
        }
    }
    return INGOT_OK;
}
