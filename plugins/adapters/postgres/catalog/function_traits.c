/*
 * The server believes what a function is declared to be, and never works it out. So a draft is made
 * with a body that the server binds at once, its node tree is read, and the draft is rolled back.
 *
 * The function is then as volatile as the most volatile thing that this tree, or a view in it,
 * uses.
 */
#include "catalog/function_traits.h"

#include "catalog/names.h"
#include "wire/query.h"

/*
 * $1 is the draft, and $2 its expression. The letters of both scales sort from safe to unsafe, once
 * "s" for parallel safe is written "a". A cast through text does not name its functions, so those
 * of every type in the tree count. The real function reads its literals again at each call, so one
 * with a time zone (types 1184, 1185 and 1266), or one such as 'today', is only stable.
 */
enum { VOLATILITY, PARALLEL, CALLEES };
static const char traits_query[] =
    "WITH RECURSIVE tree (text) AS (\n"
    "    SELECT prosqlbody::text FROM pg_proc WHERE oid = $1::regproc\n"
    "    UNION\n"
    "    SELECT ev_action::text\n"
    "    FROM tree, regexp_matches(text, ':relid (\\d+)', 'g') AS found, pg_rewrite\n"
    "    WHERE ev_class = found[1]::oid AND ev_type = '1'\n"
    "), field (name, oid, text) AS (\n"
    "    SELECT found[1], found[2]::oid, text\n"
    "    FROM tree, regexp_matches(text, ':(\\w+(?:type|id)) (\\d+)', 'g') AS found\n"
    "), called AS (\n"
    "    SELECT oid, provolatile, proparallel, prosrc FROM pg_proc WHERE oid = ANY (ARRAY(\n"
    "        SELECT oid FROM field WHERE name IN ('funcid', 'opfuncid', 'aggfnoid', 'winfnoid')\n"
    "        UNION\n"
    "        SELECT unnest(ARRAY[typinput, typoutput])::oid FROM field JOIN pg_type USING (oid)\n"
    "        WHERE name ~ 'type(id)?$' AND text ~ '{COERCEVIAIO '))\n"
    "), trait (volatility, parallel) AS (\n"
    "    SELECT provolatile::text, replace(proparallel::text, 's', 'a') FROM called\n"
    "    UNION ALL\n"
    "    SELECT 's', 'a' FROM tree\n"
    "    WHERE text ~ '{(SQLVALUEFUNCTION|ROWCOMPARE|JSON)|:consttype (1184|1185|1266) '\n"
    "       OR $2 ~* '\\x27\\s*(now|today|tomorrow|yesterday)\\M'\n"
    "    UNION ALL\n"
    "    SELECT 'i', 'r' FROM tree WHERE text ~ '{COERCETODOMAIN '\n"
    "    UNION ALL\n"
    "    SELECT 'v', 'u' FROM tree WHERE text ~ '{(ROWMARKCLAUSE|TABLESAMPLECLAUSE) '\n"
    "    UNION ALL\n"
    "    SELECT CASE WHEN is_plain THEN 's' ELSE 'v' END, CASE WHEN is_plain THEN 'a' ELSE 'u' "
    "END\n"
    "    FROM (SELECT relkind IN ('r', 'p', 'm', 'v') AND relpersistence <> 't'\n"
    "                 AND NOT relrowsecurity AS is_plain\n"
    "          FROM field JOIN pg_class USING (oid) WHERE name = 'relid') AS relations\n"
    ")\n"
    "SELECT CASE max(volatility) WHEN 'v' THEN 'VOLATILE' WHEN 's' THEN 'STABLE'\n"
    "                            ELSE 'IMMUTABLE' END,\n"
    "       CASE max(parallel) WHEN 'u' THEN 'UNSAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'SAFE' END,\n"
    "       (SELECT concat(string_agg(prosrc, '' ORDER BY prosrc)) FROM called WHERE oid >= "
    "16384)\n"
    "FROM trait";

ingot_status postgres_find_function_traits(ingot_connection *connection, const ingot_relation *name,
                                           const char *signature, const char *expression,
                                           postgres_function_traits *traits)
{
    ingot_scope *scope = connection->scope;
    const char *draft =
        ingot_sql(scope, "%I.%I", name->schema, postgres_interim_name(scope, name->name, "draft"));
    *traits = (postgres_function_traits){true, "VOLATILE PARALLEL UNSAFE", ""};

    /* A failure of what is queued already must not be taken for the draft's. */
    INGOT_TRY(ingot_flush(connection));
    INGOT_TRY(ingot_connection_begin(connection, 0));
    /* The planner expects many rows of each regular expression, and would compile the query. */
    ingot_queue(connection, "SET LOCAL jit = off");
    POSTGRES_QUEUE(connection, "CREATE FUNCTION %s%s RETURN %s", draft, signature, expression);
    const ingot_rows *found = POSTGRES_ASK(connection, traits_query, draft, expression);
    const ingot_status status = ingot_flush(connection);
    ingot_connection_rollback(connection);
    if (status == INGOT_FAILED) {
        scope->error = NULL;
        return INGOT_OK;
    }
    INGOT_TRY(status);
    traits->clauses = ingot_format(scope, "%s PARALLEL %s", ingot_cell(found, 0, VOLATILITY),
                                   ingot_cell(found, 0, PARALLEL));
    traits->is_volatile = ingot_equal(ingot_cell(found, 0, VOLATILITY), "VOLATILE");
    traits->callees = ingot_cell(found, 0, CALLEES);
    return INGOT_OK;
}
