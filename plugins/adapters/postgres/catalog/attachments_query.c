/*
 * The query returns one row for each fact, as a JSON mapping. attachments.h lists their keys.
 *
 * Every catalog is entered by an index, through a subquery that the planner cannot turn into a
 * join, so the cost does not grow with the database. No fact changes when a table is vacuumed, or
 * when another table under the same view is rebuilt.
 *
 * A new kind of fact among ATTACHMENTS needs a matching condition in MAY_HAVE_ATTACHMENTS.
 */
#include "catalog/attachments.h"
#include "catalog/catalog.h"
#include "catalog/names.h"
#include "wire/error.h"

/* clang-format off */

#define COLUMN_NAMES(numbers) \
    "ARRAY(SELECT attname FROM pg_attribute\n" \
    "      WHERE attrelid = r.oid AND attnum > 0 AND attnum = ANY (" numbers ") ORDER BY attnum)"

/* The columns of the relation that an object depends on. */
#define USED_COLUMNS(catalog, object) \
    "ARRAY(SELECT refobjsubid FROM pg_depend\n" \
    "      WHERE classid = '" catalog "'::regclass AND objid = " object "\n" \
    "        AND refobjid::bigint = r.oid::bigint)"

#define COMMENT(catalog, object) \
    "(SELECT description FROM pg_description\n" \
    " WHERE objoid = " object " AND classoid = '" catalog "'::regclass AND objsubid = 0)"

#define SINCE(major) "(current_setting('server_version_num')::integer >= " #major "0000)"

#define TABLESPACE(c) "(SELECT spcname FROM pg_tablespace WHERE oid = " c ".reltablespace)"

#define TYPE_DEPENDENTS \
    "pg_depend\n" \
    "WHERE refclassid = 'pg_type'::regclass AND deptype = 'n'\n" \
    "  AND refobjid = ANY (ARRAY[r.reltype, (SELECT typarray FROM pg_type WHERE oid = r.reltype)])\n"

/* The extension, the parents or the type that the relation belongs to. */
#define MEMBERSHIPS \
    "pg_depend\n" \
    "WHERE classid = 'pg_class'::regclass AND objid = r.oid AND objsubid = 0\n" \
    "  AND (deptype = 'e' OR refclassid = classid OR refobjid = r.reloftype)\n"

#define RELATION \
    "SELECT 'relation', json_build_object(\n" \
    "    'identity', r.oid, 'kind', r.relkind, 'comment', " COMMENT("pg_class", "r.oid") ",\n" \
    "    'owner', nullif(pg_get_userbyid(r.relowner), current_user),\n" \
    "    'checks_reader', (SELECT option_value::boolean FROM pg_options_to_table(r.reloptions)\n" \
    "                      WHERE option_name = 'security_invoker'),\n" \
    "    'hides_rows', row_security_active(r.oid))\n"

#define INDEXES \
    "SELECT 'index', json_build_object(\n" \
    "    'name', c.relname, 'unique', i.indisunique,\n" \
    "    'columns', " COLUMN_NAMES("i.indkey::integer[] || " USED_COLUMNS("pg_class", "c.oid")) ",\n" \
    "    'definition', substr(pg_get_indexdef(c.oid), 1 + length(format(\n" \
    "        'CREATE %sINDEX %I ON %s ', CASE WHEN i.indisunique THEN 'UNIQUE ' END,\n" \
    "        c.relname, r.name))),\n" \
    "    'constraint', (SELECT pg_get_constraintdef(oid) FROM pg_constraint\n" \
    "                   WHERE conrelid = r.oid AND conindid = c.oid AND contype IN ('p', 'u', 'x')),\n" \
    "    'options', " POSTGRES_OPTIONS("c") ", 'tablespace', " TABLESPACE("c") ",\n" \
    "    'comment', " COMMENT("pg_class", "c.oid") ",\n" \
    "    'clustered', i.indisclustered, 'replica_identity', i.indisreplident)\n" \
    "FROM pg_index AS i, LATERAL (SELECT * FROM pg_class WHERE oid = i.indexrelid OFFSET 0) AS c\n" \
    "WHERE i.indrelid = r.oid AND i.indisvalid\n"

#define RELATION_SETTINGS \
    "SELECT 'setting', json_build_object('clause', clause)\n" \
    "FROM unnest(ARRAY[\n" \
    "    'SET (' || " POSTGRES_OPTIONS("r") " || ')',\n" \
    "    (SELECT 'SET (' || string_agg(format('toast.%s = %L', option_name, option_value), ', ')\n" \
    "            || ')'\n" \
    "     FROM pg_options_to_table((SELECT reloptions FROM pg_class WHERE oid = r.reltoastrelid))),\n" \
    "    'SET TABLESPACE ' || quote_ident(" TABLESPACE("r") "),\n" \
    "    CASE r.relpersistence WHEN 'u' THEN 'SET UNLOGGED' END,\n" \
    "    CASE WHEN r.relkind = 'r' AND r.relreplident = 'f' THEN 'REPLICA IDENTITY FULL'\n" \
    "         WHEN r.relkind = 'r' AND r.relreplident = 'n' THEN 'REPLICA IDENTITY NOTHING' END\n" \
    "]) AS clause WHERE clause IS NOT NULL\n"

/* The server keeps options of its own on a column, beside the two that a user can set. */
#define COLUMN_SETTINGS \
    "SELECT 'setting', json_build_object(\n" \
    "    'columns', ARRAY[a.attname], 'clause', format('ALTER COLUMN %I %s', a.attname, s.clause),\n" \
    "    'column', a.attname, 'action', s.clause,\n" \
    "    'undo', 'ALTER COLUMN ' || quote_ident(a.attname) || ' ' || s.undo)\n" \
    "FROM pg_attribute AS a, LATERAL (VALUES\n" \
    "    (CASE WHEN a.attnotnull AND NOT " SINCE(18) " THEN 'SET NOT NULL' END, 'DROP NOT NULL'),\n" \
    "    (CASE WHEN a.atthasdef THEN 'SET DEFAULT ' ||\n" \
    "         (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef\n" \
    "          WHERE adrelid = r.oid AND adnum = a.attnum) END, 'DROP DEFAULT'),\n" \
    "    ('SET STATISTICS ' || nullif(a.attstattarget, -1), NULL),\n" \
    "    ((SELECT 'SET (' || string_agg(option, ', ') || ')' FROM unnest(a.attoptions) AS option\n" \
    "      WHERE starts_with(option, 'n_distinct')), NULL),\n" \
    "    ('SET COMPRESSION ' || CASE a.attcompression WHEN 'l' THEN 'lz4' WHEN 'p' THEN 'pglz' END,\n" \
    "     NULL),\n" \
    "    (CASE WHEN a.attlen < 0\n" \
    "               AND a.attstorage <> (SELECT typstorage FROM pg_type WHERE oid = a.atttypid)\n" \
    "          THEN 'SET STORAGE ' || CASE a.attstorage WHEN 'p' THEN 'PLAIN' WHEN 'm' THEN 'MAIN'\n" \
    "               WHEN 'e' THEN 'EXTERNAL' ELSE 'EXTENDED' END END, NULL)\n" \
    ") AS s (clause, undo)\n" \
    "WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped AND s.clause IS NOT NULL\n"

/* From PostgreSQL 18, NOT NULL is a constraint too, with a name, and perhaps not yet valid. */
#define CHECKS \
    "SELECT 'setting', json_build_object(\n" \
    "    'name', format('constraint \"%s\"', k.conname), 'columns', " COLUMN_NAMES("k.conkey") ",\n" \
    "    'clause', format('ADD CONSTRAINT %I %s', k.conname, pg_get_constraintdef(k.oid)),\n" \
    "    'undo', format('DROP CONSTRAINT IF EXISTS %I', k.conname))\n" \
    "FROM pg_constraint AS k WHERE k.conrelid = r.oid AND k.contype = 'c'\n" \
    "UNION ALL\n" \
    "SELECT 'setting', json_build_object(\n" \
    "    'columns', names, 'clause', format('ADD CONSTRAINT %I %s', conname, definition),\n" \
    "    'undo', format('ALTER COLUMN %I DROP NOT NULL', names[1]))\n" \
    "FROM (SELECT conname, pg_get_constraintdef(oid) AS definition,\n" \
    "             " COLUMN_NAMES("conkey") " AS names\n" \
    "      FROM pg_constraint WHERE conrelid = r.oid AND contype = 'n') AS k\n"

/* Each privilege `g` that another role has on the relation, or on its column `list.attname`. */
#define PRIVILEGES \
    "(SELECT r.relacl, NULL::name\n" \
    " UNION ALL\n" \
    " SELECT attacl, attname FROM pg_attribute\n" \
    " WHERE attrelid = r.oid AND attacl IS NOT NULL AND NOT attisdropped\n" \
    ") AS list (acl, attname), aclexplode(list.acl) AS g\n" \
    "WHERE g.grantee <> r.relowner\n"

#define MAY_BECOME(member, role) \
    "pg_has_role(" member ", " role ", CASE WHEN " SINCE(16) " THEN 'SET' ELSE 'MEMBER' END)"

/* A grant made by a role other than the owner can be repeated only as that role. It is unmovable if
 * we cannot become the role, or on a cluster, whose workers would not see the change of role. */
#define UNMOVABLE_GRANTS \
    "SELECT 'unmovable', json_build_object('name', format('a grant by role %s', g.grantor::regrole))\n" \
    "FROM " PRIVILEGES \
    "  AND g.grantor <> r.relowner AND NOT (\n" \
    "      " MAY_BECOME("session_user", "g.grantor") "\n" \
    "      AND NOT pg_has_role(g.grantor, r.relowner, 'USAGE')\n" \
    "      AND has_schema_privilege(g.grantor, r.relnamespace, 'USAGE')\n" \
    "      AND (r.relacl || list.acl) @> makeaclitem(g.grantor, r.relowner, g.privilege_type, true)\n" \
    "      AND to_regclass('pg_catalog.pg_dist_partition') IS NULL)\n"

/* An owner that has given up some of its own privileges keeps them given up. */
#define GRANTS \
    "SELECT 'grant', json_build_object(\n" \
    "    'columns', array_remove(ARRAY[list.attname], NULL),\n" \
    "    'grantor', pg_get_userbyid(nullif(g.grantor, r.relowner)),\n" \
    "    'sql', concat('GRANT ', g.privilege_type, ' (' || quote_ident(list.attname) || ')',\n" \
    "                  ' ON ', r.name, ' TO ', " POSTGRES_GRANTEE("g.grantee") ",\n" \
    "                  CASE WHEN g.is_grantable THEN ' WITH GRANT OPTION' END))\n" \
    "FROM " PRIVILEGES \
    "UNION ALL\n" \
    "SELECT 'grant', json_build_object('sql', format('REVOKE %s ON %s FROM %I',\n" \
    "                                     g.privilege_type, r.name, pg_get_userbyid(r.relowner)))\n" \
    "FROM aclexplode(acldefault('r', r.relowner)) AS g\n" \
    "WHERE r.relacl IS NOT NULL\n" \
    "  AND NOT r.relacl @> makeaclitem(r.relowner, r.relowner, g.privilege_type, false)\n"

#define COMMENTS \
    "SELECT 'comment', json_build_object('columns', names, 'sql',\n" \
    "    format('COMMENT ON COLUMN %s.%I IS %L', r.name, names[1], description))\n" \
    "FROM (SELECT description, " COLUMN_NAMES("ARRAY[objsubid]") " AS names FROM pg_description\n" \
    "      WHERE objoid = r.oid AND classoid = 'pg_class'::regclass AND objsubid > 0) AS d\n" \
    "UNION ALL\n" \
    "SELECT 'comment', json_build_object(\n" \
    "    'table', true, 'index', CASE WHEN k.contype NOT IN ('c', 'n') THEN k.conname END,\n" \
    "    'columns', " COLUMN_NAMES("k.conkey") ",\n" \
    "    'sql', format('COMMENT ON CONSTRAINT %I ON %s IS %L', k.conname, r.name, k.comment))\n" \
    "FROM (SELECT *, " COMMENT("pg_constraint", "pg_constraint.oid") " AS comment\n" \
    "      FROM pg_constraint WHERE conrelid = r.oid AND contype IN ('p', 'u', 'x', 'c', 'n')) AS k\n" \
    "WHERE k.comment IS NOT NULL\n"

/* Any object that depends on the relation is unmovable, unless another kind of fact covers it. */
#define UNMOVABLE_DEPENDENTS \
    "SELECT 'unmovable', json_build_object(\n" \
    "    'name', pg_describe_object(d.classid, d.objid, d.objsubid),\n" \
    "    'catalog', d.classid::regclass, 'columns', " COLUMN_NAMES("ARRAY[d.refobjsubid]") ")\n" \
    "FROM pg_depend AS d\n" \
    "WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = r.oid AND NOT CASE d.classid\n" \
    "    WHEN 'pg_type'::regclass THEN d.deptype = 'i'\n" \
    "    WHEN 'pg_class'::regclass THEN\n" \
    "        (SELECT relkind IN ('i', 'I', 't') OR oid = r.oid FROM pg_class WHERE oid = d.objid)\n" \
    "    WHEN 'pg_rewrite'::regclass THEN\n" \
    "        (SELECT rulename = '_RETURN' FROM pg_rewrite WHERE oid = d.objid)\n" \
    "    WHEN 'pg_attrdef'::regclass THEN\n" \
    "        (SELECT adrelid = r.oid FROM pg_attrdef WHERE oid = d.objid)\n" \
    "    WHEN 'pg_constraint'::regclass THEN\n" \
    "        (SELECT conrelid = r.oid AND contype NOT IN ('f', 't') FROM pg_constraint\n" \
    "         WHERE oid = d.objid)\n" \
    "    WHEN 'pg_trigger'::regclass THEN\n" \
    "        (SELECT tgisinternal OR starts_with(tgname, '" POSTGRES_CAPTURE_TRIGGER "')\n" \
    "         FROM pg_trigger WHERE oid = d.objid)\n" \
    "    ELSE false END\n" \
    "UNION ALL\n" \
    "SELECT 'unmovable', json_build_object('name', pg_describe_object(classid, objid, objsubid))\n" \
    "FROM " TYPE_DEPENDENTS

#define UNMOVABLE_PROPERTIES \
    "SELECT 'unmovable', json_build_object('name', name)\n" \
    "FROM unnest(ARRAY[\n" \
    "    CASE WHEN r.relkind = 'p' THEN 'its partitioning' END,\n" \
    "    CASE WHEN r.relrowsecurity OR r.relforcerowsecurity THEN 'its row security' END,\n" \
    "    CASE WHEN r.relowner <> to_regrole(quote_ident(current_user)) THEN\n" \
    "        CASE WHEN NOT pg_has_role(r.relowner, 'USAGE')\n" \
    "                  OR NOT " MAY_BECOME("current_user", "r.relowner") "\n" \
    "                  OR NOT (has_schema_privilege(r.relowner, r.relnamespace, 'CREATE')\n" \
    "                          OR current_setting('is_superuser')::boolean)\n" \
    "             THEN format('its owner, %s', pg_get_userbyid(r.relowner)) END END,\n" \
    "    (SELECT 'generated column ' || min(attname::text) FROM pg_attribute\n" \
    "     WHERE attrelid = r.oid AND attgenerated <> '' AND NOT attisdropped),\n" \
    "    (SELECT 'its security label' FROM pg_seclabel\n" \
    "     WHERE objoid = r.oid AND classoid = 'pg_class'::regclass LIMIT 1),\n" \
    "    (SELECT 'its place in ' || pg_describe_object(refclassid, refobjid, 0)\n" \
    "     FROM " MEMBERSHIPS " LIMIT 1)\n" \
    "]) AS name WHERE name IS NOT NULL\n" \
    "UNION ALL\n" \
    "SELECT 'unmovable', json_build_object('name', 'publication ' || p.pubname, 'broad', true,\n" \
    "                                'catalog', 'pg_publication_rel')\n" \
    "FROM pg_publication AS p\n" \
    "WHERE r.relkind = 'r' AND r.relpersistence = 'p'\n" \
    "  AND (p.puballtables OR (SELECT true FROM pg_publication_namespace\n" \
    "                          WHERE pnpubid = p.oid AND pnnspid = r.relnamespace))\n"

/* One fact for each pair of a view and something that it reads. */
#define VIEWS \
    "(WITH RECURSIVE edge (view, source, rule) AS (\n" \
    "    SELECT r.oid, 0::oid, 0::oid\n" \
    "    UNION\n" \
    "    SELECT reader.view, edge.view, reader.rule\n" \
    "    FROM edge, LATERAL (\n" \
    "        SELECT objid, (SELECT ev_class FROM pg_rewrite\n" \
    "                       WHERE oid = objid AND rulename = '_RETURN')\n" \
    "        FROM pg_depend\n" \
    "        WHERE refclassid = 'pg_class'::regclass AND refobjid = edge.view\n" \
    "          AND classid::bigint = 'pg_rewrite'::regclass::bigint OFFSET 0\n" \
    "    ) AS reader (rule, view)\n" \
    "    WHERE reader.view NOT IN (edge.view, r.oid)\n" \
    ")\n" \
    "SELECT 'view', json_build_object(\n" \
    "    'identity', v.oid, 'source', edge.source, 'kind', v.relkind, 'name', v.relname,\n" \
    "    'schema', (SELECT nspname FROM pg_namespace WHERE oid = v.relnamespace),\n" \
    "    'columns', CASE edge.source WHEN r.oid THEN\n" \
    "        " COLUMN_NAMES(USED_COLUMNS("pg_rewrite", "edge.rule")) " END,\n" \
    "    'replaceable', v.relkind = 'v' AND NOT pg_is_other_temp_schema(v.relnamespace)\n" \
    "        AND (current_setting('is_superuser')::boolean\n" \
    "             OR pg_has_role(v.relowner, 'USAGE')\n" \
    "                AND has_schema_privilege(v.relnamespace, 'USAGE')\n" \
    "                AND has_schema_privilege(v.relnamespace, 'CREATE')\n" \
    "                AND NOT EXISTS (\n" \
    "                    SELECT FROM pg_depend\n" \
    "                    WHERE classid = 'pg_rewrite'::regclass AND objid = edge.rule\n" \
    "                      AND NOT has_schema_privilege(CASE refclassid\n" \
    "                          WHEN 'pg_class'::regclass THEN\n" \
    "                              (SELECT relnamespace FROM pg_class WHERE oid = refobjid)\n" \
    "                          WHEN 'pg_proc'::regclass THEN\n" \
    "                              (SELECT pronamespace FROM pg_proc WHERE oid = refobjid)\n" \
    "                          END, 'USAGE') OFFSET 0)))\n" \
    "FROM edge, LATERAL (SELECT * FROM pg_class WHERE oid = edge.view OFFSET 0) AS v\n" \
    "WHERE edge.source <> 0)\n"

/* This is true for every relation for which ATTACHMENTS returns a row, and may be for others. */
#define MAY_HAVE_ATTACHMENTS \
    "(r.relkind, r.relpersistence, r.relreplident, r.reltablespace, r.reloftype)\n" \
    "    <> ('r', 'p', 'd', 0, 0)\n" \
    "OR r.relacl IS NOT NULL OR r.reloptions IS NOT NULL\n" \
    "OR r.relrowsecurity OR r.relforcerowsecurity OR pg_get_userbyid(r.relowner) <> current_user\n" \
    "OR (SELECT reloptions IS NOT NULL FROM pg_class WHERE oid = r.reltoastrelid)\n" \
    "OR (SELECT true FROM pg_attribute\n" \
    "    WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped\n" \
    "      AND (attnotnull OR atthasdef OR attstattarget >= 0 OR attcompression <> ''\n" \
    "           OR attacl IS NOT NULL OR strpos(attoptions::text, 'n_distinct') > 0\n" \
    "           OR attlen < 0 AND attstorage <> (SELECT typstorage FROM pg_type\n" \
    "                                            WHERE oid = atttypid)) LIMIT 1)\n" \
    "OR (SELECT true FROM pg_description WHERE objoid = r.oid AND objsubid > 0 LIMIT 1)\n" \
    "OR (SELECT true FROM pg_seclabel WHERE objoid = r.oid LIMIT 1)\n" \
    "OR (SELECT true FROM pg_publication LIMIT 1)\n" \
    "OR (SELECT true FROM pg_depend\n" \
    "    WHERE refclassid = 'pg_class'::regclass AND refobjid = r.oid AND CASE classid\n" \
    "        WHEN 'pg_type'::regclass THEN deptype <> 'i'\n" \
    "        WHEN 'pg_class'::regclass THEN objid <> r.reltoastrelid\n" \
    "        WHEN 'pg_rewrite'::regclass THEN\n" \
    "            (SELECT rulename <> '_RETURN' FROM pg_rewrite WHERE oid = objid)\n" \
    "        ELSE true END LIMIT 1)\n" \
    "OR (SELECT true FROM " TYPE_DEPENDENTS " LIMIT 1)\n" \
    "OR (SELECT true FROM " MEMBERSHIPS " LIMIT 1)\n"

/* This replaces a part that is left out. It returns a row if the part would not have been empty. */
#define OMISSION(condition) "SELECT 'omission', json_build_object() WHERE " condition

#define ATTACHMENTS \
    INDEXES "UNION ALL\n" \
    RELATION_SETTINGS "UNION ALL\n" \
    COLUMN_SETTINGS "UNION ALL\n" \
    CHECKS "UNION ALL\n" \
    GRANTS "UNION ALL\n" \
    COMMENTS "UNION ALL\n" \
    UNMOVABLE_GRANTS "UNION ALL\n" \
    UNMOVABLE_DEPENDENTS "UNION ALL\n" \
    UNMOVABLE_PROPERTIES

static const char opening[] =
    "SELECT kind, fact, digest,\n"
    "       " POSTGRES_ASSERT("digest = coalesce($3, digest)", POSTGRES_CHANGED) "\n"
    "FROM (\n"
    "SELECT kind, fact, (sum(hashtextextended(fact::text COLLATE \"C\", 0)) OVER ())::text AS digest\n"
    "FROM (SELECT *, format('%I.%I', $1::text, relname) AS name FROM pg_class\n"
    "      WHERE oid = " POSTGRES_RELATION_OID " OFFSET 0) AS r,\n"
    "LATERAL (\n"
    RELATION;

const char *postgres_attachments_query(ingot_scope *scope, postgres_attachment_parts parts)
{
    return ingot_format(
        scope, "%sUNION ALL\n%sUNION ALL\n%s) AS facts (kind, fact)\n) AS attachments", opening,
        parts.attachments ? ATTACHMENTS : OMISSION(MAY_HAVE_ATTACHMENTS),
        parts.views ? VIEWS : OMISSION(POSTGRES_HAS_READERS("r") "\n"));
}

/* clang-format on */
