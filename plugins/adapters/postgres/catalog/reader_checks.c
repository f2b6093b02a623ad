/* Finds views whose rows depend on who reads them. A table must not replace such a view. */
#include "catalog/attachments.h"
#include "wire/query.h"

/*
 * Goes from the view $1 through the views, policies and functions that it uses. The server records
 * nothing of what a function's text uses, so there every word is taken for a name.
 */
static const char dependence_query[] =
    "WITH RECURSIVE used (catalog, object, text) AS (\n"
    "    SELECT 'pg_class'::regclass, $1::oid, NULL::text COLLATE \"C\"\n"
    "    UNION\n"
    "    SELECT next.* FROM used, LATERAL (\n"
    "        SELECT 'pg_rewrite'::regclass, r.oid, pg_get_viewdef(c.oid)\n"
    "        FROM pg_rewrite AS r JOIN pg_class AS c ON c.oid = r.ev_class AND c.relkind = 'v'\n"
    "        WHERE used.catalog = 'pg_class'::regclass AND c.oid = used.object\n"
    "          AND r.rulename = '_RETURN'\n"
    "        UNION ALL\n"
    "        SELECT 'pg_policy'::regclass, p.oid, pg_get_expr(p.polqual, p.polrelid)\n"
    "        FROM pg_policy AS p\n"
    "        WHERE used.catalog = 'pg_class'::regclass AND p.polrelid = used.object\n"
    "          AND row_security_active(p.polrelid)\n"
    "        UNION ALL\n"
    "        SELECT 'pg_class'::regclass, c.oid,\n"
    "               (SELECT option_name FROM pg_options_to_table(c.reloptions)\n"
    "                WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean "
    "END)\n"
    "        FROM pg_class AS c\n"
    "        WHERE c.oid IN (SELECT refobjid FROM pg_depend\n"
    "                        WHERE classid = used.catalog AND objid = used.object\n"
    "                          AND classid <> 'pg_class'::regclass\n"
    "                          AND refclassid = 'pg_class'::regclass\n"
    "                        UNION ALL\n"
    "                        SELECT oid FROM pg_class\n"
    "                        WHERE used.catalog = 'pg_proc'::regclass AND oid >= 16384\n"
    "                          AND relname::text = ANY (regexp_split_to_array(lower(used.text), "
    "'\\W+')))\n"
    "        UNION ALL\n"
    "        SELECT 'pg_proc'::regclass, oid, concat(prosrc, pg_get_function_sqlbody(oid))\n"
    "        FROM pg_proc\n"
    "        WHERE oid >= 16384 AND pronamespace <> 'pg_catalog'::regnamespace\n"
    "          AND (proname::text IN (SELECT lower(word[1]) FROM regexp_matches(\n"
    "                                     used.text, '(\\w+)\"?\\s*\\(', 'g') AS word)\n"
    "               OR oid IN (SELECT coalesce(o.oprcode::oid, d.refobjid)\n"
    "                          FROM pg_depend AS d LEFT JOIN pg_operator AS o ON o.oid = "
    "d.refobjid\n"
    "                          WHERE d.classid = used.catalog AND d.objid = used.object\n"
    "                            AND d.classid <> 'pg_class'::regclass))\n"
    "    ) AS next\n"
    ")\n"
    "SELECT lower(word[1]) FROM used, regexp_matches(text,\n"
    "    '\\m(current_user|current_role|session_user|system_user|security_invoker|pg_has_role|"
    "has_\\w+_privilege|current_setting|row_security_active|getpgusername)\\M', 'i') AS word\n"
    "UNION ALL\n"
    "SELECT 'user' FROM used\n"
    "WHERE regexp_replace(text, '''[^'']*''|\"[^\"]*\"|--[^\\n]*', '', 'g') ~* '\\muser\\M'\n"
    "LIMIT 1";

ingot_status postgres_find_reader_check(ingot_connection *connection,
                                        postgres_attachments *attached)
{
    if (attached->relation->kind != INGOT_VIEW || attached->grants.count == 0) {
        return INGOT_OK;
    }
    const ingot_rows *found =
        POSTGRES_ASK(connection, dependence_query, attached->relation->identity);
    INGOT_TRY(ingot_flush(connection));
    attached->reader_check = found->count > 0 ? ingot_cell(found, 0, 0) : NULL;
    return INGOT_OK;
}
