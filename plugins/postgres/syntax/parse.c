#include "syntax/parse.h"

#include <ingot/syntax.h>
#include <pg_query.h>

ingot_status postgres_parse_select(ingot_scope *scope, const char *query,
                                   const ingot_value **select)
{
    const PgQueryParseResult parsed = pg_query_parse(query);
    ingot_value *tree = NULL;
    const ingot_status status = parsed.error != NULL
                                    ? ingot_fail(scope, "unparsed", "%s", parsed.error->message)
                                    : ingot_from_json(scope, parsed.parse_tree, &tree);
    pg_query_free_parse_result(parsed);
    INGOT_TRY(status);

    const ingot_values statements = ingot_get_items(tree, "stmts");
    *select = statements.count == 1
                  ? ingot_get(ingot_get(statements.items[0], "stmt"), "SelectStmt")
                  : NULL;
    return *select != NULL ? INGOT_OK : ingot_fail(scope, "unparsed", "it is not one SELECT");
}
