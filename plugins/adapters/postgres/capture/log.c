#include "capture/log.h"

#include "catalog/crash_mark.h"
#include "replication/coverage.h"
#include "wire/query.h"

/*
 * All that must stay as it is for a log to be complete. A catalog row's xmin changes even when an
 * edit is undone, which catches a trigger disabled and enabled again, a column renamed and renamed
 * back, and a partition that was away for a while.
 *
 * The storage part catches TRUNCATE and rewrites. It asks pg_relation_filenode, which sees the
 * present file even under an older snapshot, as a scan of the table would. It also catches a crash
 * that has emptied an unlogged log.
 *
 * A log that a publication of its schema has come to cover must be made again, unlogged.
 */
/* clang-format off */
static const char wiring_sql[] =
    "SELECT concat_ws(' ', s.members, s.log,\n"
    "         ARRAY(SELECT xmin FROM pg_catalog.pg_inherits\n"
    "               WHERE inhrelid = ANY (s.members) ORDER BY inhrelid),\n"
    "         ARRAY(SELECT xmin FROM pg_catalog.pg_attribute\n"
    "               WHERE attrelid = ANY (s.members || s.log) AND attnum > 0 AND $3::boolean\n"
    "               ORDER BY attrelid, attnum),\n"
    "         ARRAY(SELECT xmin FROM pg_catalog.pg_trigger\n"
    "               WHERE tgrelid = ANY (s.members) AND tgfoid = s.filler ORDER BY oid),\n"
    "         (SELECT xmin FROM pg_catalog.pg_class WHERE oid = s.log),\n"
    "         (SELECT xmin FROM pg_catalog.pg_proc WHERE oid = s.filler)),\n"
    "       concat_ws(' ',\n"
    "         ARRAY(SELECT pg_relation_filenode(unnest(s.members))),\n"
    "         ARRAY(SELECT xmin FROM pg_catalog.pg_enum\n"
    "               WHERE enumtypid = ANY (ARRAY(\n"
    "                   SELECT (SELECT coalesce(nullif(greatest(typelem, typbasetype), 0), oid)\n"
    "                           FROM pg_catalog.pg_type WHERE oid = atttypid)\n"
    "                   FROM pg_catalog.pg_attribute\n"
    "                   WHERE attrelid = s.members[1] AND atttypid >= 10000))\n"
    "               ORDER BY oid),\n"
    "         (SELECT " POSTGRES_LAST_CRASH " FROM pg_catalog.pg_class\n"
    "          WHERE oid = s.log AND relpersistence = 'u')),\n"
    "       (SELECT description FROM pg_catalog.pg_description\n"
    "        WHERE objoid = s.log AND classoid = 'pg_catalog.pg_class'::regclass AND objsubid = 0),\n"
    "       (SELECT relpersistence = 'p' AND " POSTGRES_IS_SCHEMA_PUBLISHED("relnamespace") "\n"
    "        FROM pg_catalog.pg_class WHERE oid = s.log)\n"
    "FROM (SELECT to_regclass($1)::oid || ARRAY(\n"
    "                 SELECT relid::oid FROM pg_partition_tree(to_regclass($1)) ORDER BY 1),\n"
    "             to_regclass($2)::oid, to_regprocedure($2 || '()')::oid\n"
    "      OFFSET 0) AS s (members, log, filler)";
/* clang-format on */
enum { WIRING, STORAGE, LABEL, IS_PUBLISHED };

static const char labels_sql[] =
    "  SELECT obj_description(oid, 'pg_class') FROM pg_catalog.pg_class\n"
    "  WHERE relname ~ '^capture_[0-9a-f]{16}$' AND relnamespace = to_regnamespace($1)\n"
    "UNION\n"
    "  SELECT obj_description(oid, 'pg_proc') FROM pg_catalog.pg_proc\n"
    "  WHERE proname ~ '^capture_[0-9a-f]{16}$' AND pronamespace = to_regnamespace($1)\n"
    "ORDER BY 1";

const ingot_relation *postgres_name_log(const ingot_connection *connection,
                                        const ingot_change_log *log)
{
    ingot_scope *scope = connection->scope;
    const char *schema = connection->settings->state_schema;
    const char *pair = ingot_sql(scope, "%I %I.%I %I.%I", schema, log->view->schema,
                                 log->view->name, log->table->schema, log->table->name);
    return ingot_new_relation(scope, schema,
                              ingot_format(scope, "capture_%s", ingot_digest(scope, pair)));
}

/* A view's own log names no column, so it does not mind a grant on one. */
static const ingot_rows *queue_wiring(ingot_connection *connection, const ingot_change_log *log)
{
    return POSTGRES_ASK(connection, wiring_sql, log->table->sql,
                        postgres_name_log(connection, log)->sql,
                        postgres_is_own_log(log) ? "f" : "t");
}

static const char *make_label(ingot_scope *scope, const ingot_change_log *log,
                              const ingot_rows *wiring)
{
    ingot_value *label = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, label, "view_schema", log->view->schema);
    ingot_put_text(scope, label, "view", log->view->name);
    ingot_put_text(scope, label, "table_schema", log->table->schema);
    ingot_put_text(scope, label, "table", log->table->name);
    ingot_put(scope, label, "columns", ingot_new_names(scope, &log->columns));
    ingot_put_text(scope, label, "wiring", ingot_digest(scope, ingot_cell(wiring, 0, WIRING)));
    return ingot_to_json(scope, label);
}

ingot_status postgres_label_log(ingot_connection *connection, const ingot_change_log *log,
                                const char **label)
{
    const ingot_rows *wiring = queue_wiring(connection, log);
    INGOT_TRY(ingot_flush(connection));
    *label = make_label(connection->scope, log, wiring);
    return INGOT_OK;
}

ingot_status postgres_inspect_logs(ingot_connection *connection, const ingot_change_logs *logs)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows **answers = ingot_allocate(scope, logs->count * sizeof *answers);
    for (size_t i = 0; i < logs->count; i++) {
        answers[i] = queue_wiring(connection, logs->items[i]);
    }
    INGOT_TRY(ingot_flush(connection));

    for (size_t i = 0; i < logs->count; i++) {
        ingot_change_log *log = logs->items[i];
        const ingot_rows *wiring = answers[i];
        log->entries = postgres_name_log(connection, log);
        log->intact = !postgres_boolean(wiring, 0, IS_PUBLISHED) &&
                      ingot_equal(ingot_cell(wiring, 0, LABEL), make_label(scope, log, wiring));
        log->epoch = ingot_digest(scope, ingot_format(scope, "%s %s", ingot_cell(wiring, 0, WIRING),
                                                      ingot_cell(wiring, 0, STORAGE)));
        if (log->intact) {
            answers[i] = ingot_queue_query(
                connection, ingot_sql(scope, "SELECT count(*) FROM %s", log->entries->sql), NULL,
                0);
        }
    }
    INGOT_TRY(ingot_flush(connection));

    for (size_t i = 0; i < logs->count; i++) {
        ingot_change_log *log = logs->items[i];
        log->count = log->intact ? postgres_integer(answers[i], 0, 0) : 0;
    }
    return INGOT_OK;
}

ingot_status postgres_mark_logs(ingot_connection *connection, const char **mark)
{
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(connection, "SELECT pg_current_snapshot()", &rows));
    *mark = ingot_cell(rows, 0, 0);
    return INGOT_OK;
}

/* NULL if the text is not a label. */
static const ingot_relation *read_label(ingot_scope *scope, const char *text,
                                        const char *schema_key, const char *name_key)
{
    ingot_value *label = NULL;
    if (text == NULL || ingot_from_json(scope, text, &label) != INGOT_OK) {
        scope->error = NULL;
        return NULL;
    }
    const char *schema = ingot_get_text(label, schema_key, NULL);
    const char *name = ingot_get_text(label, name_key, NULL);
    return schema != NULL && name != NULL ? ingot_new_relation(scope, schema, name) : NULL;
}

ingot_status postgres_list_logs(ingot_connection *connection, const ingot_relation *view,
                                ingot_change_logs *logs)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *labels = POSTGRES_ASK(
        connection, labels_sql, ingot_sql(scope, "%I", connection->settings->state_schema));
    INGOT_TRY(ingot_flush(connection));

    for (size_t i = 0; i < labels->count; i++) {
        const char *label = ingot_cell(labels, i, 0);
        const ingot_relation *served = read_label(scope, label, "view_schema", "view");
        const ingot_relation *table = read_label(scope, label, "table_schema", "table");
        if (served != NULL && table != NULL &&
            (view == NULL || (ingot_equal(served->schema, view->schema) &&
                              ingot_equal(served->name, view->name)))) {
            INGOT_PUSH(scope, *logs,
                       INGOT_MAKE(scope, ingot_change_log, .view = served, .table = table));
        }
    }
    return INGOT_OK;
}

ingot_status postgres_hold_logs(ingot_connection *connection, const ingot_change_logs *logs)
{
    for (size_t i = 0; i < logs->count; i++) {
        POSTGRES_QUEUE(connection, "LOCK TABLE %s IN ACCESS SHARE MODE",
                       logs->items[i]->table->sql);
        if (postgres_is_own_log(logs->items[i])) {
            POSTGRES_QUEUE(connection, "SET LOCAL " POSTGRES_REFRESHED_LOG " = %L",
                           postgres_name_log(connection, logs->items[i])->name);
        }
    }
    /* Compiling a plan takes longer than recomputing a few keys does. */
    ingot_queue(connection, "SET LOCAL jit = off");
    return INGOT_OK;
}

ingot_status postgres_analyze_log(ingot_connection *connection, const ingot_change_log *log)
{
    POSTGRES_QUEUE(connection, "ANALYZE (SKIP_LOCKED) %s", log->entries->sql);
    return INGOT_OK;
}

ingot_status postgres_forget_entries(ingot_connection *connection, const ingot_change_log *log,
                                     const char *mark)
{
    ingot_buffer sql = ingot_new_buffer(connection->scope);
    ingot_append_sql(&sql, "DELETE FROM %s", log->entries->sql);
    if (mark != NULL) {
        ingot_append_sql(&sql, " WHERE pg_visible_in_snapshot(%I, %L)", POSTGRES_LOG_WRITER, mark);
    }
    ingot_queue(connection, sql.text);
    return INGOT_OK;
}
