/*
 * Which roles to grant to, or to revoke from, is known only to the server. A DO block asks and acts
 * there, which saves a round trip, and is skipped where no default privileges exist.
 */
#include "change/privileges.h"

#include "catalog/catalog.h"
#include "wire/query.h"

#define OUR_DEFAULTS "defaclobjtype = 'r' AND pg_get_userbyid(defaclrole) = current_user"

const ingot_rows *postgres_queue_default_privileges(ingot_connection *connection)
{
    return ingot_queue_query(connection,
                             "SELECT FROM pg_default_acl WHERE " OUR_DEFAULTS " LIMIT 1", NULL,
                             INGOT_REUSED);
}

static void revoke_all(ingot_connection *connection, const ingot_relation *relation)
{
    /* clang-format off */
    postgres_queue_generated(connection, ingot_sql(connection->scope,
        "SELECT DISTINCT concat('REVOKE ALL ON ', c.oid::regclass, ' FROM ',\n"
        "                       " POSTGRES_GRANTEE("g.grantee") ", ' CASCADE')\n"
        "FROM pg_class AS c,\n"
        "     LATERAL (SELECT c.relacl\n"
        "              UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = c.oid) AS list,\n"
        "     aclexplode(list.relacl) AS g\n"
        "WHERE c.oid = %L::regclass AND g.grantee <> c.relowner",
        relation->sql));
    /* clang-format on */
}

void postgres_revoke_defaults(ingot_connection *connection, const ingot_relation *relation)
{
    if (postgres_session_of(connection)->has_default_privileges != POSTGRES_NO) {
        revoke_all(connection, relation);
    }
}

void postgres_grant_defaults(ingot_connection *connection, const ingot_relation *relation)
{
    if (postgres_session_of(connection)->has_default_privileges == POSTGRES_NO) {
        return;
    }
    /* clang-format off */
    postgres_queue_generated(connection, ingot_sql(connection->scope,
        "SELECT concat('GRANT ', g.privilege_type, ' ON ', c.oid::regclass, ' TO ',\n"
        "              " POSTGRES_GRANTEE("g.grantee") ",\n"
        "              CASE WHEN g.is_grantable THEN ' WITH GRANT OPTION' END)\n"
        "FROM pg_class AS c, pg_default_acl, aclexplode(defaclacl) AS g\n"
        "WHERE c.oid = %L::regclass AND defaclnamespace IN (0, c.relnamespace)\n"
        "  AND " OUR_DEFAULTS " AND g.grantee <> c.relowner",
        relation->sql));
    /* clang-format on */
}

void postgres_reset_privileges(ingot_connection *connection, const ingot_relation *relation)
{
    /* Even a change to the present owner would lock readers out. */
    postgres_queue_generated(
        connection,
        ingot_sql(connection->scope,
                  "SELECT concat('ALTER TABLE ', oid::regclass, ' OWNER TO CURRENT_USER')\n"
                  "FROM pg_class\n"
                  "WHERE oid = %L::regclass AND pg_get_userbyid(relowner) <> current_user",
                  relation->sql));
    revoke_all(connection, relation);
    postgres_grant_defaults(connection, relation);
}

/* The mark is a comment because that is dropped with its schema, and restored with it from a
 * dump. */
#define OUR_SCHEMA "Created by Ingot"

void postgres_mark_schema(ingot_connection *connection, const char *schema)
{
    POSTGRES_QUEUE(connection, "COMMENT ON SCHEMA %I IS '" OUR_SCHEMA "'", schema);
}

#define MAY_GRANT_USAGE                                                                            \
    "obj_description(home.oid, 'pg_namespace') = '" OUR_SCHEMA "'\n"                               \
    "          AND pg_has_role(home.nspowner, 'USAGE')"

/* Two grants on one schema would collide, so the workers take turns. */
static const char usage_block[] =
    "DECLARE\n"
    "    grantee text := %L;\n"
    "    remedy text := %L;\n"
    "    home pg_namespace;\n"
    "BEGIN\n"
    "    SELECT * INTO home FROM pg_namespace WHERE nspname = %L;\n"
    "    IF has_schema_privilege(grantee, home.oid, 'USAGE') THEN\n"
    "        RETURN;\n"
    "    ELSIF " MAY_GRANT_USAGE " THEN\n"
    "        PERFORM pg_advisory_xact_lock('pg_namespace'::regclass::integer, home.oid::integer);\n"
    "        EXECUTE remedy;\n"
    "    ELSE\n"
    "        RAISE WARNING 'role \"%%\" cannot use its grant without USAGE on the schema: run "
    "%%',\n"
    "                      grantee, remedy;\n"
    "    END IF;\n"
    "END";

static const char *spell_role(ingot_scope *scope, const char *role)
{
    return role == NULL ? "PUBLIC" : ingot_sql(scope, "%I", role);
}

static void ensure_usage(ingot_connection *connection, const char *schema, const char *role)
{
    ingot_scope *scope = connection->scope;
    const char *grant =
        ingot_sql(scope, "GRANT USAGE ON SCHEMA %I TO %s", schema, spell_role(scope, role));
    POSTGRES_QUEUE(connection, "DO %L",
                   ingot_sql(scope, usage_block, role != NULL ? role : "public", grant, schema));
}

/* Neither the schema nor the role need exist yet, since the build may create them. */
ingot_status postgres_foresee_usage(ingot_connection *connection, const char *schema,
                                    const char *role, bool *granted)
{
    static const char sql[] =
        "SELECT CASE WHEN $2 <> 'public' AND to_regrole(quote_ident($2)) IS NULL\n"
        "            THEN home.oid IS NULL OR " MAY_GRANT_USAGE "\n"
        "            WHEN home.oid IS NULL THEN $2 <> current_user\n"
        "            ELSE NOT has_schema_privilege($2, home.oid, 'USAGE')\n"
        "                 AND " MAY_GRANT_USAGE " END IS TRUE\n"
        "FROM (SELECT) AS one LEFT JOIN pg_namespace AS home ON nspname = $1";
    const ingot_rows *answer =
        POSTGRES_ASK(connection, sql, schema, role != NULL ? role : "public");
    INGOT_TRY(ingot_flush(connection));
    *granted = postgres_boolean(answer, 0, 0);
    return INGOT_OK;
}

/* A privilege is a keyword and cannot be quoted, so only those that exist get through. */
static ingot_status check_privilege(ingot_scope *scope, const char *privilege)
{
    const char *words[] = {"select",     "insert",  "update",   "delete", "truncate",
                           "references", "trigger", "maintain", "all"};
    const ingot_names known = {words, INGOT_COUNT(words), 0};
    if (ingot_contains(&known, privilege)) {
        return INGOT_OK;
    }
    ingot_fail(scope, "unknown_privilege", "unknown privilege \"%s\"", privilege);
    return ingot_suggest(scope, privilege, &known);
}

/* The owner ends a delegated grant by taking back the right to make it. */
static ingot_status queue_grants(ingot_connection *connection, const ingot_relation *relation,
                                 const ingot_grants *grants, bool revokes)
{
    ingot_scope *scope = connection->scope;
    for (size_t i = 0; i < grants->count; i++) {
        const ingot_grant *grant = INGOT_CLONE(scope, ingot_grant, grants->items[i]);
        INGOT_TRY(check_privilege(scope, grant->privilege));
        const char *privilege = grant->column == NULL
                                    ? grant->privilege
                                    : ingot_sql(scope, "%s (%I)", grant->privilege, grant->column);
        const char *role = spell_role(scope, grant->role);
        if (!revokes) {
            POSTGRES_QUEUE(connection, "GRANT %s ON %s TO %s%s", privilege, relation->sql, role,
                           grant->grantable ? " WITH GRANT OPTION" : "");
        } else if (grant->grantor == NULL) {
            POSTGRES_QUEUE(connection, "REVOKE %s ON %s FROM %s CASCADE", privilege, relation->sql,
                           role);
        } else {
            POSTGRES_QUEUE(connection, "REVOKE GRANT OPTION FOR %s ON %s FROM %I CASCADE",
                           grant->privilege, relation->sql, grant->grantor);
        }
    }
    return INGOT_OK;
}

ingot_status postgres_fit_grants(ingot_connection *connection, const ingot_relation *relation,
                                 const ingot_fittings *fittings)
{
    INGOT_TRY(queue_grants(connection, relation, &fittings->revoke, true));
    INGOT_TRY(queue_grants(connection, relation, &fittings->grant, false));
    for (size_t i = 0; i < fittings->usage.count; i++) {
        ensure_usage(connection, relation->schema, fittings->usage.items[i]->role);
    }
    return INGOT_OK;
}
