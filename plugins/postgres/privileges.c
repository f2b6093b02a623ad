/*
 * Which roles to grant to, or to revoke from, is known only to the server. A DO block asks and acts
 * there, which saves a round trip, and is skipped where no default privileges exist.
 */
#include "privileges.h"

#include "result.h"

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

void postgres_close_relation(ingot_connection *connection, const ingot_relation *relation)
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
