/*
 * One definition has many spellings. So the key is added to an empty copy of the table, which is
 * rolled back, and the server prints both its definition and those of the table's own.
 */
#include "catalog/names.h"
#include "inspect/inspect.h"
#include "wire/query.h"

#include <ingot/tokens.h>

/* A DO block can roll its own work back, even inside a hook's transaction. It ignores a faulty
 * definition, which the hook itself will report. */
static const char trial_block[] =
    "DECLARE\n"
    "    original regclass;\n"
    "    trial text;\n"
    "    present boolean := false;\n"
    "BEGIN\n"
    "    BEGIN\n"
    "        SELECT oid, format('%%s.%%I', relnamespace::regnamespace, %L || pg_backend_pid())\n"
    "        INTO STRICT original, trial FROM pg_class WHERE oid = to_regclass(%L);\n"
    "        IF EXISTS (SELECT FROM %s WHERE %s = original) THEN\n"
    "            EXECUTE format('CREATE TABLE %%s (LIKE %%s)', trial, original);\n"
    "            EXECUTE %L || trial || %L;\n"
    "            present := EXISTS (%s);\n"
    "            RAISE no_data_found;\n"
    "        END IF;\n"
    "    EXCEPTION WHEN no_data_found OR syntax_error_or_access_rule_violation OR data_exception\n"
    "                   OR feature_not_supported OR invalid_schema_name THEN\n"
    "    END;\n"
    "    PERFORM set_config('ingot.present', present::text, true);\n"
    "END";

static const char equal_index[] =
    "SELECT FROM pg_index AS old, pg_index AS new\n"
    "WHERE old.indrelid = original AND new.indrelid = trial::regclass\n"
    "  AND old.indisvalid AND old.indisunique = new.indisunique\n"
    "  AND substring(pg_get_indexdef(old.indexrelid) FROM ' USING .*')\n"
    "      = substring(pg_get_indexdef(new.indexrelid) FROM ' USING .*')";

/* From PostgreSQL 18, a NOT NULL that the copy took over is a constraint too. */
static const char equal_constraint[] =
    "SELECT FROM pg_constraint AS old, pg_constraint AS new\n"
    "WHERE old.conrelid = original AND new.conrelid = trial::regclass AND new.contype <> 'n'\n"
    "  AND pg_get_constraintdef(new.oid)\n"
    "      IN (pg_get_constraintdef(old.oid), pg_get_constraintdef(old.oid) || ' NOT VALID')";

static const ingot_rows *queue_trial(ingot_connection *connection, const ingot_key *key)
{
    ingot_scope *scope = connection->scope;
    const char *stem = postgres_interim_name(scope, "ingot", "trial of a key");
    const char *block =
        key->is_index ? ingot_sql(scope, trial_block, stem, key->table, "pg_index", "indrelid",
                                  key->unique ? "CREATE UNIQUE INDEX ON " : "CREATE INDEX ON ",
                                  ingot_sql(scope, " %s", key->definition), equal_index)
                      : ingot_sql(scope, trial_block, stem, key->table, "pg_constraint", "conrelid",
                                  "ALTER TABLE ", ingot_sql(scope, " ADD %s", key->definition),
                                  equal_constraint);
    postgres_queue_own(connection, ingot_sql(scope, "DO %L", block));
    return ingot_queue_query(connection, "SELECT current_setting('ingot.present')::boolean", NULL,
                             0);
}

/* Returns the index that PRIMARY KEY USING INDEX or UNIQUE USING INDEX names, as it is written.
 * Returns NULL for any other definition. */
static const char *adopted_index(ingot_scope *scope, const ingot_key *key)
{
    ingot_scanner at = ingot_scan(scope, key->definition);
    ingot_skip_any(&at, "primary key unique using");
    return !key->is_index && ingot_accept(&at, "index") ? ingot_token_text(scope, at.token) : NULL;
}

/* A constraint that adopts an index gives it its own name. */
static const char adoption_query[] =
    "SELECT EXISTS (SELECT FROM pg_constraint\n"
    "               WHERE conrelid = to_regclass($1) AND contype IN ('p', 'u')\n"
    "                 AND conname = (parse_ident($2))[1]::name)";

ingot_status postgres_has_key(ingot_connection *connection, const ingot_key *key, bool *present)
{
    const char *index = adopted_index(connection->scope, key);
    const ingot_rows *answer = index == NULL ? queue_trial(connection, key)
                                             : POSTGRES_ASK(connection, adoption_query, key->table,
                                                            key->name != NULL ? key->name : index);
    INGOT_TRY(ingot_flush(connection));
    *present = postgres_boolean(answer, 0, 0);
    return INGOT_OK;
}
