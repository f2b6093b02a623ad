#include "change/stage.h"

#include "catalog/names.h"
#include "catalog/types.h"
#include "change/objects.h"
#include "change/privileges.h"
#include "citus/distribution.h"
#include "citus/header.h"
#include "replication/unlogged.h"
#include "wire/query.h"

/* The server samples 300 rows for each unit of its statistics target, and sorts them once a column.
 * For a small table that costs more than building it, and coarse figures plan as well. */
enum { COARSE_ROWS = 10000 };

enum { COARSE_TARGET = 1 };

static void analyze_with(ingot_connection *connection, const ingot_relation *relation,
                         int64_t target)
{
    POSTGRES_QUEUE(connection, "SET LOCAL default_statistics_target = %D", target);
    POSTGRES_QUEUE(connection, "ANALYZE %s", relation->sql);
    ingot_queue(connection, "SET LOCAL default_statistics_target TO DEFAULT");
}

void postgres_analyze(ingot_connection *connection, const ingot_relation *relation, int64_t rows,
                      const postgres_distribution *distribution)
{
    if (rows >= 0 && rows <= COARSE_ROWS) {
        analyze_with(connection, relation, COARSE_TARGET);
    } else if (distribution->column != NULL) {
        analyze_with(connection, relation, CITUS_STATISTICS_TARGET);
    } else {
        POSTGRES_QUEUE(connection, "ANALYZE %s", relation->sql);
    }
}

/* Returns the CREATE statement up to its column list, and updates the staged relation to match. A
 * delta becomes temporary if it can. A table that may go to the workers gets a name with room for
 * its shards' numbers. */
static const char *create_clause(ingot_connection *connection, ingot_staging *staging,
                                 bool on_workers)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *relation = staging->relation;
    const postgres_details *like =
        staging->destination != NULL ? staging->destination->adapter_data : NULL;
    const bool unlogged =
        (like != NULL && like->unlogged) || postgres_hides_staging(connection, staging, on_workers);
    const char *kind = unlogged ? "UNLOGGED TABLE" : "TABLE";

    if (on_workers) {
        relation->name = postgres_interim_name(scope, relation->name, "spread");
        relation->sql = ingot_sql(scope, "%I.%I", relation->schema, relation->name);
    }
    /* Citus drops shards one by one, each through the connection that last used it. */
    relation->slow_to_drop = on_workers;
    relation->kind = INGOT_TABLE;
    if (staging->purpose == INGOT_STAGE_NATIVE_VIEW) {
        relation->kind = INGOT_NATIVE_VIEW;
        kind = "MATERIALIZED VIEW";
    } else if (staging->purpose == INGOT_STAGE_DELTA) {
        kind = "UNLOGGED TABLE";
        if (postgres_session_of(connection)->temporary_tables && !on_workers) {
            kind = "TEMPORARY TABLE";
            relation->schema = NULL;
            relation->sql = ingot_sql(scope, "pg_temp.%I", relation->name);
            postgres_note_delta(connection, relation);
        }
    }
    return ingot_sql(scope, "CREATE %s %s", kind, relation->sql);
}

static const char *storage_clause(const ingot_staging *staging)
{
    const ingot_relation *destination = staging->destination;
    if (staging->purpose == INGOT_STAGE_DELTA || destination == NULL ||
        destination->kind != staging->relation->kind || destination->adapter_data == NULL) {
        return "";
    }
    return ((const postgres_details *)destination->adapter_data)->storage;
}

static void hide_working_relation(ingot_connection *connection, const ingot_staging *staging,
                                  bool on_workers)
{
    const ingot_relation *relation = staging->relation;
    if (postgres_hides_staging(connection, staging, on_workers)) {
        postgres_mark_hidden(connection, relation);
    }
    /* Nobody else can read a temporary table. */
    if (relation->schema != NULL) {
        postgres_revoke_defaults(connection, relation);
    }
}

ingot_status postgres_create_working_table(ingot_connection *connection, ingot_staging *staging,
                                           const ingot_columns *columns)
{
    postgres_distribution distribution = {0};
    if (citus_may_distribute(connection, staging)) {
        INGOT_TRY(citus_choose_distribution(connection, staging, columns, &distribution));
    }
    ingot_buffer list = ingot_new_buffer(connection->scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, "%I %s", columns->items[i]->name, columns->items[i]->type);
    }
    const char *create = create_clause(connection, staging, citus_is_on_workers(&distribution));
    POSTGRES_QUEUE(connection, "%s (%s)%s", create, list.text, storage_clause(staging));
    hide_working_relation(connection, staging, citus_is_on_workers(&distribution));
    citus_distribute(connection, staging->relation, &distribution);
    return INGOT_OK;
}

void postgres_finish_working_table(ingot_connection *connection, const ingot_staging *staging)
{
    if (staging->purpose == INGOT_STAGE_DELTA) {
        analyze_with(connection, staging->relation, COARSE_TARGET);
    }
}

/* A cast to a domain over varchar(n) cuts text as one to varchar(n) does. */
static ingot_status find_base_type(ingot_connection *connection, const char *type,
                                   const char **base)
{
    static const char sql[] =
        "WITH RECURSIVE layer (type, modifier, list, depth) AS (\n"
        "    SELECT to_regtype($1)::oid, -1, false, 0\n"
        "    UNION ALL\n"
        "    SELECT CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,\n"
        "           greatest(t.typtypmod, modifier), list OR t.typtype <> 'd', depth + 1\n"
        "    FROM layer JOIN pg_type AS t ON t.oid = layer.type\n"
        "    WHERE t.typtype = 'd' OR t.typcategory = 'A'\n"
        ")\n"
        "SELECT format_type(type, modifier) || CASE WHEN list THEN '[]' ELSE '' END\n"
        "FROM layer WHERE modifier >= 0 ORDER BY depth DESC LIMIT 1";
    *base = type;
    if (postgres_is_standard_type(connection->scope, type)) {
        return INGOT_OK;
    }
    const ingot_rows *rows = POSTGRES_ASK(connection, sql, type);
    INGOT_TRY(ingot_flush(connection));
    if (rows->count > 0 && postgres_cast_cuts(connection->scope, ingot_cell(rows, 0, 0))) {
        *base = ingot_cell(rows, 0, 0);
    }
    return INGOT_OK;
}

/* Two queries that convert rows to their declared types. They differ where a cast would cut
 * text. */
typedef struct conversion {
    const char *cast;     /* gives the columns their types */
    const char *assigned; /* gives the rows, for an INSERT to check their lengths */
} conversion;

static ingot_status convert(ingot_connection *connection, const ingot_staging *staging,
                            conversion *converted)
{
    ingot_scope *scope = connection->scope;
    ingot_buffer cast = ingot_new_buffer(scope);
    ingot_buffer assigned = ingot_new_buffer(scope);
    for (size_t i = 0; i < staging->columns.count; i++) {
        const ingot_column *column = staging->columns.items[i];
        const char *value = ingot_sql(scope, "query.%I", column->name);
        ingot_separate(&cast, ",\n       ");
        ingot_separate(&assigned, ",\n       ");
        if (column->type == NULL) {
            ingot_append(&cast, value);
            ingot_append(&assigned, value);
            continue;
        }
        const char *base = NULL;
        INGOT_TRY(find_base_type(connection, column->type, &base));
        ingot_append_sql(&cast, "CAST(%s AS %s) AS %I", value, column->type, column->name);
        ingot_append_sql(&assigned, "%s AS %I", postgres_convert(scope, value, base), column->name);
    }
    if (staging->columns.count == 0) {
        converted->cast = converted->assigned = ingot_sql(scope, "%Q", staging->query);
    } else {
        static const char select[] = "SELECT %s\nFROM %Q AS query";
        converted->cast = ingot_sql(scope, select, cast.text, staging->query);
        converted->assigned = ingot_sql(scope, select, assigned.text, staging->query);
    }
    return INGOT_OK;
}

/* A native view takes no INSERT, so the lengths are checked by inserting into a temporary table. */
static void check_lengths(ingot_connection *connection, const conversion *converted)
{
    POSTGRES_QUEUE(connection, "CREATE TEMPORARY TABLE ingot_lengths AS\n%s\nWITH NO DATA",
                   converted->cast);
    POSTGRES_QUEUE(connection, "INSERT INTO pg_temp.ingot_lengths\n%s", converted->assigned);
    ingot_queue(connection, "DROP TABLE pg_temp.ingot_lengths");
}

/* REFRESH writes frozen rows, which older snapshots see, but unlike CREATE it does not count
 * them. */
static const ingot_rows *fill_native_view(ingot_connection *connection, const ingot_relation *view)
{
    POSTGRES_QUEUE(connection, "REFRESH MATERIALIZED VIEW %s", view->sql);
    POSTGRES_QUEUE(connection, "DECLARE ingot_count CURSOR FOR SELECT FROM %s", view->sql);
    const ingot_rows *count = ingot_queue_query(connection, "MOVE ALL IN ingot_count", NULL, 0);
    ingot_queue(connection, "CLOSE ingot_count");
    return count;
}

/* CREATE TABLE AS can use parallel workers and INSERT cannot, so it is preferred. A distributed
 * table is filled by INSERT, since CREATE TABLE AS would gather its rows on the coordinator. */
ingot_status postgres_stage(ingot_connection *connection, ingot_staging *staging,
                            const ingot_rows **result)
{
    ingot_scope *scope = connection->scope;
    conversion converted;
    INGOT_TRY(convert(connection, staging, &converted));

    const bool native = staging->purpose == INGOT_STAGE_NATIVE_VIEW;
    bool inserts = !ingot_equal(converted.cast, converted.assigned);
    if (inserts && native) {
        check_lengths(connection, &converted);
        inserts = false;
    }
    const bool on_workers = citus_may_distribute(connection, staging);
    inserts |= on_workers;

    const char *create = create_clause(connection, staging, on_workers);
    *result =
        ingot_queue_query(connection,
                          ingot_sql(scope, "%s%s AS\n%s%s", create, storage_clause(staging),
                                    converted.cast, inserts || native ? "\nWITH NO DATA" : ""),
                          NULL, 0);
    hide_working_relation(connection, staging, on_workers);
    postgres_distribution distribution = {0};
    if (on_workers) {
        INGOT_TRY(citus_distribute_staged(connection, staging, &distribution));
    }
    if (native) {
        *result = fill_native_view(connection, staging->relation);
    } else if (inserts) {
        const char *sql =
            ingot_sql(scope, "INSERT INTO %s\n%s", staging->relation->sql, converted.assigned);
        INGOT_TRY(citus_checked_insert(connection, &distribution, sql,
                                       ingot_sql(scope, "%Q", converted.assigned), result));
    }
    postgres_finish_working_table(connection, staging);
    return INGOT_OK;
}
