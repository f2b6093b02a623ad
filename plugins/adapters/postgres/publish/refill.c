/*
 * The steps, all under a lock that lets only readers in:
 *
 *   1. Learn what is attached to the table, and refuse what a refill could not honour.
 *   2. Bring its columns in line with the staged ones.
 *   3. Replace the rows: by key under an inbound foreign key, and otherwise those that differ.
 *   4. Compare the result with the staged rows, if anything could have interfered.
 *   5. Freeze the rows if columns came or changed type. An older snapshot would otherwise read the
 *      old rows with NULL in a new column, or find none.
 */
#include "publish/refill.h"

#include "catalog/names.h"
#include "catalog/shape.h"
#include "change/freeze.h"
#include "change/keyless.h"
#include "change/locks.h"
#include "change/objects.h"
#include "change/privileges.h"
#include "change/stage.h"
#include "citus/header.h"
#include "citus/limits.h"
#include "publish/alter.h"
#include "publish/carry_over.h"
#include "publish/difference.h"
#include "publish/references.h"
#include "readers/dumps.h"
#include "readers/old_readers.h"
#include "readers/standbys.h"
#include "replication/coverage.h"
#include "wire/error.h"
#include "wire/query.h"

typedef struct refill {
    ingot_connection *connection;
    const ingot_publication *publication;
    const ingot_relation *table;
    postgres_attachments attached;
    postgres_shape shape;
    postgres_references references;
    const ingot_rows *automatic;    /* the columns that the engine fills */
    ingot_names written;            /* the staged columns, without the generated ones */
    ingot_names updatable;          /* those, without identities that take no UPDATE */
    ingot_names triggers_and_rules; /* which could change the rows that are written */
    postgres_coverage coverage;
    bool on_workers;
    bool awaits_freezing;
    const ingot_rows *comparison; /* see difference.h; NULL if rows cannot be compared */
    const ingot_rows *files;      /* see freeze.h; NULL unless the table may be written anew */
} refill;

enum { AUTOMATIC_NAME, AUTOMATIC_GENERATED, AUTOMATIC_FIXED, AUTOMATIC_SEQUENCE };
static const char automatic_query[] =
    "SELECT * FROM (\n"
    "    SELECT attname, attgenerated <> '' AS generated, attidentity = 'a',\n"
    "           pg_get_serial_sequence($1, attname) AS sequence\n"
    "    FROM pg_attribute\n"
    "    WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped OFFSET 0\n"
    ") AS columns WHERE generated OR sequence IS NOT NULL";

/* A partition's triggers count too. */
static const char triggers_and_rules_query[] =
    "SELECT DISTINCT format('trigger %I', tgname) FROM pg_trigger\n"
    "WHERE tgrelid = ANY (ARRAY(SELECT relid FROM pg_partition_tree($1)) || $1::regclass)\n"
    "  AND NOT tgisinternal AND tgenabled <> 'D' AND NOT starts_with(tgname, $2)\n"
    "UNION ALL\n"
    "SELECT format('rule %I', rulename) FROM pg_rewrite WHERE ev_class = $1::regclass";

static void sort_columns(refill *job)
{
    ingot_scope *scope = job->connection->scope;
    ingot_names generated = {0};
    ingot_names fixed = {0};
    for (size_t row = 0; row < job->automatic->count; row++) {
        const char *name = ingot_cell(job->automatic, row, AUTOMATIC_NAME);
        if (postgres_boolean(job->automatic, row, AUTOMATIC_GENERATED)) {
            INGOT_PUSH(scope, generated, name);
        } else if (postgres_boolean(job->automatic, row, AUTOMATIC_FIXED)) {
            INGOT_PUSH(scope, fixed, name);
        }
    }
    job->written = postgres_names_without(scope, &job->shape.columns, &generated);
    job->updatable = postgres_names_without(scope, &job->written, &fixed);
}

static ingot_status lock_and_inspect(refill *job)
{
    ingot_connection *connection = job->connection;
    ingot_scope *scope = connection->scope;
    const ingot_relation *table = job->table;

    postgres_wait_for_vacuum(connection, table);
    POSTGRES_QUEUE(connection, "LOCK TABLE %s IN EXCLUSIVE MODE", table->sql);
    const ingot_rows *facts = postgres_queue_attachments(connection, table);
    const ingot_rows *shape = postgres_queue_shape(connection, job->publication->staged, table);
    const ingot_rows *references = postgres_queue_references(connection, table);
    const ingot_rows *triggers_and_rules =
        POSTGRES_ASK(connection, triggers_and_rules_query, table->sql, POSTGRES_CAPTURE_TRIGGER);
    const ingot_rows *publications = postgres_queue_publications(connection, table);
    job->automatic = POSTGRES_ASK(connection, automatic_query, table->sql);
    job->comparison =
        citus_allows_ctid(connection) ? postgres_queue_comparison(connection, table) : NULL;
    INGOT_TRY(ingot_flush(connection));

    INGOT_TRY(postgres_read_attachments(scope, table, facts, &job->attached));
    INGOT_TRY(postgres_read_references(scope, references, &job->references));
    job->shape = postgres_read_shape(scope, shape);
    job->triggers_and_rules = postgres_first_column(scope, triggers_and_rules);
    postgres_read_publications(connection, publications);
    sort_columns(job);

    if (job->attached.hides_rows) {
        ingot_fail(scope, "refill_refused",
                   "row security keeps this role from replacing the rows of %s",
                   ingot_display(scope, table));
        return ingot_hint(scope,
                          "build as its owner without FORCE ROW LEVEL SECURITY, or as a role "
                          "with BYPASSRLS");
    }
    return INGOT_OK;
}

/* Explains, after a failure, why the table is not simply replaced. */
static ingot_status explain_refill(const refill *job, const char *headline)
{
    ingot_scope *scope = job->connection->scope;
    const char *unmovable = postgres_name_unmovable(scope, &job->attached, true);
    const char *cause = scope->error->message;
    const char *detail = scope->error->detail;
    ingot_fail(scope, "refill_refused", "%s %s: %s", headline, ingot_display(scope, job->table),
               cause);
    ingot_detail(scope, "%s%sThe table is refilled in place%s%s.", detail != NULL ? detail : "",
                 detail != NULL ? "\n" : "", unmovable != NULL ? ", to keep " : "",
                 unmovable != NULL ? unmovable : "");
    return ingot_hint(scope, "keep the model's columns as they were, or first change or drop what "
                             "stands in the way");
}

/* Fails if an unmovable object, a trigger or a rule may need a dropped column. The server would
 * drop some of these silently, and cannot see what a trigger reads. */
static ingot_status check_removal(const refill *job, const ingot_names *dropped)
{
    ingot_scope *scope = job->connection->scope;
    for (size_t i = 0; i < job->attached.unmovable.count; i++) {
        const ingot_value *object = job->attached.unmovable.items[i];
        const ingot_names columns = ingot_get_names(scope, object, "columns");
        const char *column = postgres_first_shared(&columns, dropped);
        if (column != NULL) {
            return ingot_fail(scope, "refill_refused", "%s needs column \"%s\"",
                              ingot_get_text(object, "name", ""), column);
        }
    }
    if (dropped->count > 0 && job->triggers_and_rules.count > 0) {
        return ingot_fail(scope, "refill_refused", "%s may need column \"%s\"",
                          job->triggers_and_rules.items[0], dropped->items[0]);
    }
    return INGOT_OK;
}

ingot_status postgres_foresee_removal(ingot_connection *connection,
                                      const postgres_attachments *attached, ingot_names *removed)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *table = attached->relation;
    const ingot_rows *automatic = POSTGRES_ASK(connection, automatic_query, table->sql);
    const ingot_rows *triggers_and_rules =
        POSTGRES_ASK(connection, triggers_and_rules_query, table->sql, POSTGRES_CAPTURE_TRIGGER);
    INGOT_TRY(ingot_flush(connection));

    const refill job = {connection, .table = table, .attached = *attached,
                        .triggers_and_rules = postgres_first_column(scope, triggers_and_rules)};
    const ingot_names kept = postgres_first_column(scope, automatic);
    *removed = postgres_names_without(scope, removed, &kept);
    return check_removal(&job, removed) == INGOT_OK
               ? INGOT_OK
               : explain_refill(&job, "cannot change the columns of");
}

/* A caller that asks for the same object also keeps its columns, and only adds to them. */
static ingot_status change_columns(refill *job, ingot_names *warnings)
{
    ingot_scope *scope = job->connection->scope;
    ingot_alteration alteration = {.size = sizeof alteration,
                                   .table = job->table,
                                   .add = job->shape.added,
                                   .dependents = job->publication->dependents,
                                   .drop_indexes = job->publication->drop_indexes};
    if (!job->publication->keep_object) {
        const ingot_names automatic = postgres_first_column(scope, job->automatic);
        alteration.drop = postgres_names_without(scope, &job->shape.removed, &automatic);
        for (size_t i = 0; i < job->shape.retyped.count; i++) {
            if (ingot_contains(&job->written, job->shape.retyped.items[i]->name)) {
                INGOT_PUSH(scope, alteration.retype, job->shape.retyped.items[i]);
            }
        }
    }
    if (alteration.add.count + alteration.drop.count + alteration.retype.count == 0) {
        return INGOT_OK;
    }
    job->comparison = NULL;
    job->files = job->on_workers ? NULL : postgres_queue_files(job->connection, job->table);
    if (!job->on_workers && alteration.add.count + alteration.retype.count > 0) {
        /* Citus may keep even a local table in a shard, which is not reloaded for a new column. */
        INGOT_TRY(citus_allows_ctid(job->connection) || alteration.retype.count > 0
                      ? postgres_plan_freezing(job->connection, job->table, &job->awaits_freezing)
                      : postgres_require_no_old_snapshots(job->connection));
    }
    ingot_status status = check_removal(job, &alteration.drop);
    if (status == INGOT_OK) {
        status = postgres_alter_with_attachments(job->connection, &job->attached, &alteration,
                                                 job->references.count == 0, warnings);
    }
    if (status == INGOT_FAILED && !ingot_equal(scope->error->code, POSTGRES_DEPENDENT_VIEWS) &&
        !ingot_equal(scope->error->code, POSTGRES_PUBLISHED_DDL)) {
        return explain_refill(job, "cannot change the columns of");
    }
    return status;
}

static void replace_all_rows(refill *job, postgres_removal removal)
{
    if (removal == POSTGRES_BY_TRUNCATE && !job->on_workers && job->files == NULL) {
        job->files = postgres_queue_files(job->connection, job->table);
    }
    if (removal != POSTGRES_NO_REMOVAL) {
        POSTGRES_QUEUE(job->connection,
                       removal == POSTGRES_BY_ROW ? "DELETE FROM %s" : "TRUNCATE %s",
                       job->table->sql);
    }
    POSTGRES_QUEUE(job->connection,
                   "INSERT INTO %s (%N) OVERRIDING SYSTEM VALUE\nSELECT %N FROM %s",
                   job->table->sql, &job->written, &job->written, job->publication->staged->sql);
}

/* A subscriber without a key deletes the first row that is equal, as 1.0 is to 1.00. Where a table
 * has such rows, it gets the right ones only if all go. Then `*difference` becomes NULL. */
static ingot_status rule_out_lookalikes(const refill *job, const postgres_difference **difference)
{
    ingot_scope *scope = job->connection->scope;
    const postgres_coverage *coverage = &job->coverage;
    if (*difference == NULL || !coverage->subscribed || !coverage->keyless || !coverage->full ||
        !coverage->comparable || job->written.count == 0) {
        return INGOT_OK;
    }
    const char *text = ingot_sql(scope, "ROW(%N)::text COLLATE \"C\"", &job->written);
    const ingot_rows *rows = NULL;
    INGOT_TRY(
        ingot_query(job->connection,
                    ingot_sql(scope, "SELECT FROM %s GROUP BY %N HAVING min(%s) <> max(%s) LIMIT 1",
                              job->table->sql, &job->written, text, text),
                    &rows));
    if (rows->count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(
        ingot_query(job->connection, postgres_count_difference(scope, *difference, false), &rows));
    *difference = postgres_integer(rows, 0, 0) > 0 ? NULL : *difference;
    return INGOT_OK;
}

/* Where the server refuses every DELETE, a difference can be written only if there is none. */
static ingot_status choose_removal(refill *job, const postgres_difference **difference,
                                   postgres_removal *removal)
{
    INGOT_TRY(postgres_find_coverage(job->connection, job->table, &job->coverage));
    /* A plugin's side table has no identity yet. A table that we may replace is ours to change. */
    if (job->coverage.undecided && !job->publication->keep_object) {
        /* A change of columns has taken the exclusive lock already. */
        INGOT_TRY(job->files == NULL ? postgres_await_standbys(job->connection) : INGOT_OK);
        INGOT_TRY(postgres_give_identity(job->connection, job->table));
        INGOT_TRY(postgres_find_coverage(job->connection, job->table, &job->coverage));
    }
    INGOT_TRY(rule_out_lookalikes(job, difference));
    const char *going =
        job->coverage.keyless && *difference != NULL
            ? postgres_count_difference(job->connection->scope, *difference, !job->coverage.full)
            : NULL;
    return postgres_choose_removal(job->connection, job->table, &job->coverage, going, removal);
}

/* A published table is loaded frozen at once where it can be, since freezing its rows afterwards
 * would send them to subscribers a second time. */
static bool can_load_frozen(const refill *job)
{
    const bool has_staged_columns =
        !job->publication->keep_object || job->shape.removed.count + job->shape.retyped.count == 0;
    return job->coverage.plain && job->coverage.may_truncate && has_staged_columns &&
           !job->on_workers && job->automatic->count == 0;
}

static ingot_status write_rows(refill *job, int64_t *count)
{
    ingot_connection *connection = job->connection;
    const ingot_relation *staged = job->publication->staged;
    const postgres_difference *difference =
        job->comparison != NULL ? postgres_plan_difference(connection, job->table, staged,
                                                           &job->written, job->comparison)
                                : NULL;
    postgres_removal removal = POSTGRES_BY_ROW;
    INGOT_TRY(choose_removal(job, &difference, &removal));
    if (job->awaits_freezing && can_load_frozen(job)) {
        job->awaits_freezing = false;
        job->files = NULL;
        postgres_protect_dumps(connection, job->table);
        return postgres_load_frozen(connection, job->table, staged, &job->written);
    }
    if (removal == POSTGRES_BY_ROW && job->references.count > 0) {
        return postgres_refill_by_key(connection, job->table, staged, &job->references,
                                      &job->written, &job->updatable, count);
    }
    /* Freezing the rows afterwards would send them to subscribers a second time. */
    if (removal == POSTGRES_BY_TRUNCATE && job->coverage.plain && difference != NULL &&
        job->shape.removed.count + job->shape.retyped.count == 0) {
        return postgres_load_frozen(connection, job->table, staged, &job->written);
    }
    if (difference == NULL || removal == POSTGRES_BY_TRUNCATE) {
        replace_all_rows(job, removal);
        return INGOT_OK;
    }
    const ingot_rows *written =
        removal == POSTGRES_BY_ROW ? postgres_write_difference(connection, difference) : NULL;
    INGOT_TRY(ingot_flush(connection));
    *count = written != NULL ? postgres_integer(written, 0, 0) : 0;
    return INGOT_OK;
}

/* Rows are compared as text, which every type has, once the staged ones have the table's types. */
static ingot_status check_result(const refill *job)
{
    ingot_connection *connection = job->connection;
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = postgres_queue_columns(connection, job->table);
    INGOT_TRY(ingot_flush(connection));

    const ingot_columns columns = postgres_read_columns(scope, rows);
    ingot_buffer values = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns.count; i++) {
        if (ingot_contains(&job->written, columns.items[i]->name)) {
            ingot_separate(&values, ", ");
            ingot_append_sql(&values, "CAST(%I AS %s)", columns.items[i]->name,
                             columns.items[i]->type);
        }
    }
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(
            scope,
            "SELECT FROM (SELECT ROW(%s)::text COLLATE \"C\" AS content, 1 AS side FROM %s\n"
            "             UNION ALL SELECT ROW(%s)::text COLLATE \"C\", -1 FROM %s) AS sides\n"
            "GROUP BY content HAVING sum(side) <> 0 LIMIT 1",
            values.text, job->table->sql, values.text, job->publication->staged->sql),
        &rows));
    if (rows->count == 0) {
        return INGOT_OK;
    }
    const char *name = ingot_display(scope, job->table);
    if (job->triggers_and_rules.count == 0) {
        ingot_fail(scope, "refill_refused", "the new rows of %s do not agree with its key (%s)",
                   name, ingot_join(scope, &job->references.items[0].key, ", "));
        return ingot_hint(scope, "give each row a key of its own, and keep every row that another "
                                 "refers to");
    }
    ingot_fail(scope, "refill_refused", "%s changed the rows that were written to %s",
               ingot_join(scope, &job->triggers_and_rules, " or "), name);
    return ingot_hint(scope, "a model's table must hold exactly its query's rows: drop or disable "
                             "what changes them");
}

static ingot_status freeze_rows(const refill *job)
{
    if (!job->awaits_freezing) {
        return postgres_freeze_if_rewritten(job->connection, job->table, job->files);
    }
    postgres_protect_dumps(job->connection, job->table);
    return postgres_freeze(job->connection, job->table);
}

static void advance_sequences(const refill *job)
{
    for (size_t row = 0; row < job->automatic->count; row++) {
        const char *column = ingot_cell(job->automatic, row, AUTOMATIC_NAME);
        const char *sequence = ingot_cell(job->automatic, row, AUTOMATIC_SEQUENCE);
        if (sequence != NULL && ingot_contains(&job->written, column)) {
            POSTGRES_QUEUE(
                job->connection,
                "SELECT setval(seqrelid, last)\n"
                "FROM (SELECT min(%I)::bigint, max(%I)::bigint FROM %s) AS used (low, high),\n"
                "     pg_sequence,\n"
                "     LATERAL (SELECT CASE WHEN seqincrement > 0 THEN high ELSE low END) AS l "
                "(last)\n"
                "WHERE seqrelid = %L::regclass\n"
                "  AND (last::numeric - coalesce(pg_sequence_last_value(seqrelid), seqstart))\n"
                "      * seqincrement >= 0",
                column, column, job->table->sql, sequence);
        }
    }
}

static ingot_status create_indexes(const refill *job)
{
    const ingot_publication *publication = job->publication;
    ingot_fittings fittings = {.size = sizeof fittings};
    for (size_t i = 0; i < publication->indexes.count; i++) {
        const ingot_index *index = publication->indexes.items[i];
        if (!postgres_keeps_index(&job->attached, &publication->drop_indexes, index->name)) {
            INGOT_PUSH(job->connection->scope, fittings.create_indexes, index);
        }
    }
    return postgres_fit(job->connection, job->table, &fittings);
}

ingot_status postgres_refill(ingot_connection *connection, ingot_publication *publication,
                             const postgres_distribution *distribution, ingot_names *warnings)
{
    ingot_relation *table =
        INGOT_CLONE(connection->scope, ingot_relation, publication->destination);
    table->kind = INGOT_TABLE;
    refill job = {connection, publication, table, .on_workers = citus_is_on_workers(distribution)};
    const ingot_fittings drops = {.size = sizeof drops, .drop_indexes = publication->drop_indexes};

    /* Waiting only at the DROP INDEX would repeat a change of columns with each attempt. */
    INGOT_TRY(drops.drop_indexes.count > 0 ? postgres_await_standbys(connection) : INGOT_OK);
    INGOT_TRY(lock_and_inspect(&job));
    INGOT_TRY(change_columns(&job, warnings));
    INGOT_TRY(postgres_fit(connection, table, &drops));

    INGOT_TRY(write_rows(&job, &publication->rows));
    if (job.references.count > 0 || job.triggers_and_rules.count > 0) {
        INGOT_TRY(check_result(&job));
    }

    INGOT_TRY(freeze_rows(&job));
    advance_sequences(&job);
    INGOT_TRY(create_indexes(&job));
    if (!publication->copy_grants && !publication->keep_object) {
        postgres_reset_privileges(connection, table);
    }
    postgres_analyze(connection, table, publication->staged->rows, distribution);

    bool may_drop = true;
    INGOT_TRY(postgres_may_discard(connection, publication->staged, &may_drop));
    publication->leaves_staged = !may_drop;
    return may_drop ? postgres_drop(connection, publication->staged) : INGOT_OK;
}
