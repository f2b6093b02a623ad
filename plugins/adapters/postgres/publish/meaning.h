/*
 * The proof that a view, defined again from its printed text, means what it did.
 *
 * That text leaves two things to chance. Syntax such as USING, IN and NULLIF cannot name an
 * operator's schema, and an alias such as `t AS x (a, b)` names columns by their position. So the
 * view's meaning is read before the change, and the new view's parse tree is held to it.
 */
#pragma once

/* clang-format off */

#define MEANING_RULE(view) "pg_rewrite WHERE ev_class = " view " AND rulename = '_RETURN'"

/* The rows of pg_depend for what the view uses of one catalog. */
#define MEANING_USES(view, catalog) \
    "(SELECT refobjid, refobjsubid FROM pg_depend\n" \
    " WHERE classid = 'pg_rewrite'::regclass AND objid = (SELECT oid FROM " MEANING_RULE(view) ")\n" \
    "   AND refclassid::bigint = '" catalog "'::regclass::bigint AND deptype = 'n' OFFSET 0) AS used"

#define MEANING_MATCHES(view, pattern) \
    "regexp_matches((SELECT ev_action::text COLLATE \"C\" FROM " MEANING_RULE(view) "),\n" \
    "               '" pattern "', 'g') AS found"

#define MEANING_OPERATORS(view) \
    "ARRAY(SELECT found[1] FROM " MEANING_MATCHES(view, ":opnos? (?:\\(o )?([0-9 ]+)") "\n" \
    "      ORDER BY 1)::text"

/* The types of the columns that the view names. */
#define MEANING_TYPES(view) \
    "ARRAY(SELECT (SELECT atttypid FROM pg_attribute\n" \
    "              WHERE attrelid = refobjid AND attnum = refobjsubid)\n" \
    "      FROM " MEANING_USES(view, "pg_class") " WHERE refobjsubid > 0 ORDER BY 1)::text"

/* Each relation that the view reads, with its columns in order. */
#define MEANING_INPUTS(view) \
    "(SELECT refobjid AS oid,\n" \
    "        (SELECT concat(relnamespace, '.', relname) FROM pg_class WHERE oid = refobjid) AS name,\n" \
    "        (SELECT string_agg(format('%I,', attname), '' ORDER BY attnum) FROM pg_attribute\n" \
    "         WHERE attrelid = refobjid AND attnum > 0 AND NOT attisdropped) AS columns\n" \
    " FROM " MEANING_USES(view, "pg_class") " WHERE refobjid <> " view " GROUP BY refobjid) AS input"

/* An alias with a list of columns, on a relation (whose identifier is captured) or on a join. */
#define MEANING_POSITIONAL_ALIAS \
    ":colnames \\((?:\\\\.|[^}\\\\])*\\} :eref \\{(?:\\\\.|[^}\\\\])*\\} :rtekind (?:0 :relid ([0-9]+)|2) "

/* SQL for the search path under which the view's operators are found again. */
#define POSTGRES_VIEW_PATH(view) \
    "concat_ws(', ', nullif(current_setting('search_path'), ''),\n" \
    "    (SELECT string_agg(DISTINCT (SELECT oprnamespace::regnamespace::text FROM pg_operator\n" \
    "                                 WHERE oid = refobjid), ', ')\n" \
    "     FROM " MEANING_USES(view, "pg_operator") "))"

/* SQL for whether the view names the columns of a relation by their position. */
#define POSTGRES_NAMES_BY_POSITION(view, relation) \
    "EXISTS (SELECT FROM " MEANING_MATCHES(view, MEANING_POSITIONAL_ALIAS) "\n" \
    "        WHERE found[1]::oid = " relation ")"

#define POSTGRES_COLUMNS_WOULD_MOVE "it names columns by their position, and they would move"

/* SQL for the view's meaning, as JSON. */
#define POSTGRES_MEANING(view) \
    "json_build_object('operators', " MEANING_OPERATORS(view) ",\n" \
    "    'types', " MEANING_TYPES(view) ",\n" \
    "    'inputs', (SELECT json_object_agg(name, columns) FROM " MEANING_INPUTS(view) "))"

/* SQL for why the view does not have that meaning; NULL if it has. A column of another type rightly
 * brings other operators, and new columns at a relation's end move no others. */
#define POSTGRES_LOST_MEANING(view, meaning) \
    "CASE WHEN " MEANING_OPERATORS(view) " <> " meaning " ->> 'operators'\n" \
    "          AND " MEANING_TYPES(view) " = " meaning " ->> 'types'\n" \
    "     THEN 'defined again, it would compare with other operators'\n" \
    "     WHEN EXISTS (SELECT FROM " MEANING_MATCHES(view, MEANING_POSITIONAL_ALIAS) ",\n" \
    "                       " MEANING_INPUTS(view) "\n" \
    "                  WHERE CASE WHEN found[1] IS NULL THEN columns <> " meaning " -> 'inputs' ->> name\n" \
    "                        ELSE found[1]::oid = input.oid\n" \
    "                             AND NOT starts_with(columns, " meaning " -> 'inputs' ->> name) END)\n" \
    "     THEN '" POSTGRES_COLUMNS_WOULD_MOVE "' END"

/* clang-format on */
