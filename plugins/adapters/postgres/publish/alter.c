#include "publish/alter.h"

#include "catalog/shape.h"
#include "catalog/types.h"
#include "change/freeze.h"
#include "change/lock_timeout.h"
#include "change/locks.h"
#include "citus/distribution.h"
#include "citus/limits.h"
#include "publish/carry_over.h"
#include "publish/views.h"
#include "readers/dumps.h"
#include "replication/coverage.h"
#include "replication/ddl.h"
#include "wire/query.h"

void postgres_log_warnings(ingot_connection *connection, const ingot_names *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        connection->services->log(connection, INGOT_LOG_WARNING, warnings->items[i]);
    }
}

/* One statement, so that the table is rewritten at most once. */
static void queue_changes(ingot_connection *connection, const ingot_alteration *alteration,
                          bool empty)
{
    ingot_scope *scope = connection->scope;
    ingot_buffer clauses = ingot_new_buffer(scope);
    for (size_t i = 0; i < alteration->drop.count; i++) {
        ingot_separate(&clauses, ",\n");
        ingot_append_sql(&clauses, "    DROP COLUMN %I", alteration->drop.items[i]);
    }
    for (size_t i = 0; i < alteration->retype.count; i++) {
        const ingot_column *column = alteration->retype.items[i];
        const char *value = empty ? "NULL" : ingot_sql(scope, "%I", column->name);
        ingot_separate(&clauses, ",\n");
        ingot_append_sql(
            &clauses, "    ALTER COLUMN %I TYPE %s USING %s", column->name, column->type,
            postgres_convert(scope, value, postgres_without_collation(scope, column->type)));
    }
    for (size_t i = 0; i < alteration->add.count; i++) {
        const ingot_column *column = alteration->add.items[i];
        ingot_separate(&clauses, ",\n");
        ingot_append_sql(&clauses, "    ADD COLUMN %I %s", column->name, column->type);
    }
    if (clauses.length > 0) {
        POSTGRES_QUEUE(connection, "ALTER TABLE %s\n%s", alteration->table->sql, clauses.text);
    }
}

static void warn_of_lost_indexes(ingot_scope *scope, const postgres_attachments *attached,
                                 const ingot_names *dropped, ingot_names *warnings)
{
    for (size_t i = 0; i < attached->indexes.count; i++) {
        const ingot_value *index = attached->indexes.items[i];
        const ingot_names columns = ingot_get_names(scope, index, "columns");
        const char *column = postgres_first_shared(&columns, dropped);
        if (column != NULL) {
            const char *what =
                ingot_format(scope, "index \"%s\"", ingot_get_text(index, "name", ""));
            INGOT_PUSH(scope, *warnings, postgres_describe_loss(scope, what, column));
        }
    }
}

ingot_status postgres_alter_with_attachments(ingot_connection *connection,
                                             const postgres_attachments *attached,
                                             const ingot_alteration *alteration,
                                             bool replacing_rows, ingot_names *warnings)
{
    ingot_scope *scope = connection->scope;
    const ingot_names changed =
        postgres_changed_columns(scope, &alteration->drop, &alteration->retype);
    postgres_rebinding *rebinding = NULL;
    postgres_coverage coverage;
    INGOT_TRY(postgres_admit_alteration(connection, alteration, replacing_rows, &coverage));

    /* A subscriber keeps a dropped column, and could not find a row that has a value there. */
    const bool resends = coverage.keyless && coverage.subscribed && alteration->drop.count > 0;
    const bool truncates = coverage.may_truncate && (coverage.keyless || coverage.plain);
    const bool empty = replacing_rows && (alteration->retype.count > 0 || resends) &&
                       (truncates || !coverage.keyless);

    INGOT_TRY(citus_check_distribution_stays(scope, alteration->table, &changed));
    if (changed.count > 0) {
        postgres_protect_dumps(connection, alteration->table);
    }
    postgres_lock_with_views(connection, attached, true);
    INGOT_TRY(postgres_start_rebinding(connection, attached, &changed, alteration->dependents,
                                       &rebinding));
    if (empty) {
        POSTGRES_QUEUE(connection, truncates ? "TRUNCATE %s" : "DELETE FROM %s",
                       alteration->table->sql);
    }
    queue_changes(connection, alteration, empty);
    INGOT_TRY(postgres_finish_rebinding(rebinding, warnings));
    INGOT_TRY(resends && !empty ? postgres_freeze(connection, alteration->table) : INGOT_OK);
    warn_of_lost_indexes(scope, attached, &alteration->drop, warnings);
    return ingot_flush(connection);
}

/* Most new types, and a new column of a domain with checks, have the table written anew. Its rows
 * are then newer than every snapshot, even that of a reader who is waiting for the lock. */
static const ingot_rows *watch_for_rewrite(ingot_connection *connection,
                                           const ingot_alteration *alteration)
{
    bool may_rewrite = alteration->retype.count > 0;
    for (size_t i = 0; i < alteration->add.count; i++) {
        may_rewrite |=
            !postgres_is_standard_type(connection->scope, alteration->add.items[i]->type);
    }
    const bool on_workers = citus_may_be_on_workers(connection, alteration->table);
    return may_rewrite && !on_workers && alteration->table->schema != NULL
               ? postgres_queue_files(connection, alteration->table)
               : NULL;
}

ingot_status postgres_alter(ingot_connection *connection, const ingot_alteration *alteration)
{
    ingot_names warnings = {0};
    postgres_start_short_lock_timeout(connection);
    const ingot_rows *files = watch_for_rewrite(connection, alteration);
    if (files != NULL && alteration->retype.count > 0) {
        INGOT_TRY(postgres_plan_freezing(connection, alteration->table, &(bool){false}));
    }
    /* No view minds a new column, and a temporary table has no readers. */
    if ((alteration->drop.count == 0 && alteration->retype.count == 0) ||
        alteration->table->schema == NULL) {
        INGOT_TRY(
            postgres_admit_alteration(connection, alteration, false, &(postgres_coverage){0}));
        postgres_wait_for_vacuum(connection, alteration->table);
        queue_changes(connection, alteration, false);
    } else {
        postgres_attachments attached;
        INGOT_TRY(postgres_fetch_attachments(connection, alteration->table, &attached));
        INGOT_TRY(
            postgres_alter_with_attachments(connection, &attached, alteration, false, &warnings));
    }
    INGOT_TRY(postgres_freeze_if_rewritten(connection, alteration->table, files));
    postgres_end_short_lock_timeout(connection);
    postgres_log_warnings(connection, &warnings);
    return INGOT_OK;
}
