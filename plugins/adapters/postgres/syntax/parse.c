#include "syntax/parse.h"

#include "syntax/converter.h"
#include "wire/query.h"

#include <pg_query.h>

/* An operator matters only if a date, a timestamp, an interval or an integer can be passed to it.
 * A type stands in for a built-in one only where the search path puts it first. */
static const char shadows_query[] =
    "SELECT proname FROM pg_catalog.pg_proc\n"
    "WHERE proname IN ('date', 'date_trunc', 'timezone', 'min', 'max') AND pronamespace <> 11\n"
    "  AND pronamespace::regnamespace::text IN (\n"
    "      SELECT quote_ident(name) FROM unnest(current_schemas(false)) AS name)\n"
    "UNION ALL\n"
    "SELECT oprname FROM pg_catalog.pg_operator\n"
    "WHERE oprname IN ('+', '-') AND oprnamespace <> 11 AND 2 = (\n"
    "    SELECT count(*) FROM pg_catalog.pg_type, unnest(ARRAY[oprleft, oprright]) AS side\n"
    "    WHERE oid = side AND typcategory IN ('D', 'N', 'T', 'P'))\n"
    "UNION ALL\n"
    "SELECT typname FROM pg_catalog.pg_type\n"
    "WHERE typname IN ('date', 'timestamp', 'timestamptz', 'interval', 'int2', 'int4', 'int8')\n"
    "  AND typnamespace <> 11 AND pg_type_is_visible(oid)";

const ingot_rows *postgres_queue_shadows(ingot_connection *connection)
{
    return postgres_session_of(connection)->shadows != NULL
               ? NULL
               : ingot_queue_query(connection, shadows_query, NULL, POSTGRES_OWN);
}

void postgres_keep_shadows(ingot_connection *connection, const ingot_rows *rows)
{
    postgres_session *session = postgres_session_of(connection);
    if (rows == NULL) {
        return;
    }
    ingot_buffer names = ingot_new_buffer(session->scope);
    for (size_t i = 0; i < rows->count; i++) {
        ingot_separate(&names, " ");
        ingot_append(&names, ingot_cell(rows, i, 0));
    }
    session->shadows = names.text;
}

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

/* A model's own SQL may have set the zone. AT TIME ZONE takes a name such as CET for an
 * abbreviation, which has no summer time. */
static const char *session_zone(const ingot_connection *connection)
{
    const postgres_session *session = postgres_session_of(connection);
    if (session->pooled && session->model_settings != NULL) {
        return NULL;
    }
    const char *zone = session->pooled ? connection->settings->timezone
                                       : PQparameterStatus(session->link, "TimeZone");
    return zone != NULL && (strchr(zone, '/') != NULL || ingot_word_in(zone, "UTC")) ? zone : NULL;
}

ingot_status postgres_parse(ingot_connection *connection, const char *query, ingot_value **tree)
{
    ingot_scope *scope = connection->scope;
    ingot_error *earlier = scope->error;
    const ingot_value *select = NULL;
    *tree = NULL;
    if (postgres_parse_select(scope, query, &select) != INGOT_OK) {
        scope->error = earlier;
        return INGOT_OK;
    }
    const ingot_rows *shadows = postgres_queue_shadows(connection);
    INGOT_TRY(ingot_flush(connection));
    postgres_keep_shadows(connection, shadows);

    const postgres_converter converter = {scope, query, postgres_session_of(connection)->shadows};
    *tree = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, *tree, "query", postgres_convert_query(&converter, select));
    ingot_put_text(scope, *tree, "zone", session_zone(connection));
    ingot_put_flag(scope, *tree, "zones_dates", true);
    ingot_put_flag(scope, *tree, "merges_first", true);
    return INGOT_OK;
}
