#include "cursor/proof/proof.h"

ingot_status proof_find(ingot_connection *connection, const char *query, const ingot_column *cursor,
                        proof *found)
{
    (void)connection;
    (void)query;
    (void)cursor;
    for (size_t i = 0; i < found->mentions.count; i++) {
        found->mentions.items[i].obstacle = "the query cannot be parsed";
    }
    return INGOT_OK;
}

const char *proof_filter(ingot_scope *scope, const mention *proved, const char *start,
                         const char *end)
{
    const char *name = proved->column->name;
    return ingot_sql(scope, "%s AND %s",
                     start == NULL ? "TRUE" : ingot_sql(scope, "%I >= %s", name, start),
                     end == NULL ? "TRUE" : ingot_sql(scope, "%I < %s", name, end));
}

const char *proof_cursor_of(ingot_scope *scope, const mention *proved, const char *value)
{
    (void)scope;
    (void)proved;
    return value;
}

bool proof_is_direct(const mention *proved)
{
    return proved->path == NULL;
}
