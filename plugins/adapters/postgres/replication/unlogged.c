#include "replication/unlogged.h"

#include "catalog/catalog.h"
#include "catalog/crash_mark.h"
#include "catalog/names.h"
#include "wire/query.h"

/* clang-format off */

static const char mark_sql[] =
    "SELECT format('COMMENT ON TYPE %%s IS %%L', reltype::regtype,\n"
    "              " POSTGRES_MARK_OPENING " || " POSTGRES_LAST_CRASH ")\n"
    "FROM pg_class WHERE oid = %L::regclass";

enum { IS_MARKED, WAS_EMPTIED };
static const char hidden_query[] =
    "SELECT " POSTGRES_MARK("c") " IS NOT NULL, " POSTGRES_WAS_EMPTIED("c") "\n"
    "FROM pg_class AS c WHERE oid = $1::regclass";

/* SET LOGGED sends subscribers none of the rows, so they are inserted after it. The first TRUNCATE
 * saves copying them, and the second clears what a subscriber has of an earlier table. */
static const char reveal_sql[] =
    "DECLARE\n"
    "    target regclass := %L;\n"
    "    spare text := %L;\n"
    "    names text := (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute\n"
    "                   WHERE attrelid = target AND attnum > 0 AND NOT attisdropped\n"
    "                     AND attgenerated = '');\n"
    "BEGIN\n"
    "    EXECUTE format('CREATE UNLOGGED TABLE %%s USING heap AS SELECT %%s FROM %%s',\n"
    "                   spare, names, target);\n"
    "    EXECUTE format('TRUNCATE %%s', target);\n"
    "    IF (SELECT relpersistence = 'u' FROM pg_class WHERE oid = target) THEN\n"
    "        EXECUTE format('ALTER TABLE %%s SET LOGGED; TRUNCATE %%1$s', target);\n"
    "    END IF;\n"
    "    EXECUTE format('INSERT INTO %%s %%s OVERRIDING SYSTEM VALUE TABLE %%s',\n"
    "                   target, '(' || names || ')', spare);\n"
    "    EXECUTE format('DROP TABLE %%s', spare);\n"
    "    EXECUTE format('COMMENT ON TYPE %%s IS NULL',\n"
    "                   (SELECT reltype::regtype FROM pg_class WHERE oid = target));\n"
    "END";

/* clang-format on */

bool postgres_hides_staging(const ingot_connection *connection, const ingot_staging *staging,
                            bool on_workers)
{
    const postgres_details *like =
        staging->destination != NULL ? staging->destination->adapter_data : NULL;
    return postgres_session_of(connection)->publications.cover_destination &&
           staging->purpose == INGOT_STAGE_TABLE && !on_workers &&
           (like == NULL || !like->unlogged);
}

void postgres_mark_hidden(ingot_connection *connection, const ingot_relation *staged)
{
    postgres_queue_generated(connection, ingot_sql(connection->scope, mark_sql, staged->sql));
}

/* An earlier run may have staged it, under a publication that is gone now. */
ingot_status postgres_is_hidden(ingot_connection *connection, const ingot_relation *staged,
                                bool *hidden)
{
    ingot_scope *scope = connection->scope;
    const postgres_details *details = staged->adapter_data;
    *hidden = false;
    if (staged->kind != INGOT_TABLE || !(postgres_session_of(connection)->publications.any ||
                                         (details != NULL && details->unlogged))) {
        return INGOT_OK;
    }
    const ingot_rows *rows = POSTGRES_ASK(connection, hidden_query, staged->sql);
    INGOT_TRY(ingot_flush(connection));
    *hidden = postgres_boolean(rows, 0, IS_MARKED);
    if (!postgres_boolean(rows, 0, WAS_EMPTIED)) {
        return INGOT_OK;
    }
    ingot_fail(scope, "staging_lost", "the staged rows were lost when the server last recovered");
    ingot_detail(scope, "Under a publication they are unlogged. Nothing has been published.");
    return ingot_hint(scope, "build the model again");
}

const char *postgres_reveal_statement(ingot_scope *scope, const ingot_relation *table)
{
    const char *spare = ingot_sql(scope, "%I.%I", table->schema,
                                  postgres_interim_name(scope, table->name, "revealing"));
    return ingot_sql(scope, "DO %L", ingot_sql(scope, reveal_sql, table->sql, spare));
}
