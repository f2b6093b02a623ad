/*
 * partitioned: a range-partitioned PostgreSQL table, of which a build rewrites only the partitions
 * whose rows changed.
 *
 * The query is staged and audited whole. Checksums then say which partitions differ from it, and
 * one transaction refills those. It uses DELETE and INSERT, which readers neither wait for nor see
 * half done.
 */
#include <ingot/plugin.h>

enum { MOST_PARTITIONS = 2000 };

/* How rows are divided. The SQL here is in terms of a row, or of a partition's lower bound `low`.
 */
typedef struct layout {
    const ingot_column *column;
    const char *low_of_row; /* NULL in the rows of the default partition */
    const char *high;
    const char *label;
    const char *description; /* differs whenever the bounds may */
} layout;

typedef struct partition {
    const ingot_relation *table;
    const char *low; /* NULL for the default partition */
    const char *high;
    bool changed;
} partition;

typedef struct build {
    const ingot_relation *rows;
    ingot_names columns;
    layout layout;
    bool is_partitioned; /* the destination is, already */
    bool regroups;       /* its partitions have other bounds than they should */
    bool changes_columns;
    ingot_names present; /* its partitions, as SQL */
    INGOT_LIST(partition) wanted;
} build;

static ingot_status choose_layout(ingot_ctx *ctx, const ingot_columns *columns, layout *chosen)
{
    ingot_scope *scope = ctx->scope;
    const ingot_place place = ingot_place_of(ctx->options, "partition_by");
    const char *name = ingot_get_text(ctx->options, "partition_by", "");
    INGOT_TRY(ingot_require_column(scope, columns, name, "partition_by", place, &chosen->column));
    const ingot_column *column = chosen->column;

    if (column->family == INGOT_FAMILY_INTEGER) {
        const int64_t size = ingot_get_integer(ctx->options, "partition_size", 1);
        chosen->low_of_row =
            ingot_sql(scope, "floor(CAST(%I AS numeric) / %D) * %D", column->name, size, size);
        chosen->high = ingot_sql(scope, "low + %D", size);
        chosen->label = "replace(CAST(low AS text), '-', 'minus')";
        chosen->description = ingot_sql(scope, "%D", size);
    } else if (column->family == INGOT_FAMILY_DATE || column->family == INGOT_FAMILY_TIMESTAMP ||
               column->family == INGOT_FAMILY_TIMESTAMP_TZ) {
        const char *grain = ingot_get_text(ctx->options, "partition_grain", "");
        chosen->low_of_row =
            ingot_sql(scope, "CASE WHEN isfinite(%I) THEN CAST(date_trunc(%L, %I) AS %s) END",
                      column->name, grain, column->name, column->type);
        chosen->high = ingot_sql(scope, "CAST(low + INTERVAL '1 %s' AS %s)", grain, column->type);
        chosen->label = "to_char(low, 'YYYYMMDD')";
        chosen->description = ingot_format(scope, "%s %s", grain, ctx->settings->timezone);
    } else {
        ingot_fail_at(scope, place, "invalid_option", "cannot partition by \"%s\", which is %s",
                      column->name, column->type);
        return ingot_hint(scope, "choose a date, timestamp or integer column");
    }
    return INGOT_OK;
}

/* A name beside the destination's. One that must be cut gets a hash, so that it stays unique. */
static ingot_relation *name_beside(ingot_ctx *ctx, const char *label)
{
    ingot_scope *scope = ctx->scope;
    const char *stem = ctx->destination->name;
    const size_t limit = ctx->adapter->engine->name_limit;
    const char *suffix = ingot_format(scope, "__%s", label);
    if (strlen(stem) + strlen(suffix) > limit) {
        suffix = ingot_format(scope, "_%08x%s", (unsigned)ingot_hash(scope, stem), suffix);
    }
    return ingot_new_relation(scope, ctx->destination->schema,
                              ingot_fit_name(scope, stem, suffix, limit));
}

static ingot_status compare_columns(ingot_ctx *ctx, build *self, bool *retypes_key)
{
    ingot_findings findings = {0};
    INGOT_TRY(ingot_compare(ctx, ctx->existing, &findings));
    self->changes_columns = findings.count > 0;
    for (size_t i = 0; i < findings.count; i++) {
        *retypes_key |= ingot_equal(findings.items[i]->name, self->layout.column->name);
    }
    return INGOT_OK;
}

/* No row unless the destination is partitioned; then, whether it is by the right column. */
static const ingot_rows *queue_key_check(ingot_ctx *ctx, const build *self)
{
    const char *sql = ingot_sql(ctx->scope,
                                "SELECT pg_get_partkeydef(partrelid) = format('RANGE (%%I)', %L)\n"
                                "FROM pg_partitioned_table WHERE partrelid = to_regclass(%L)",
                                self->layout.column->name, ctx->destination->sql);
    return ingot_queue_query(ctx->adapter, sql, NULL, 0);
}

static ingot_status survey_destination(ingot_ctx *ctx, build *self)
{
    ingot_scope *scope = ctx->scope;
    const char *table = ctx->destination->sql;
    const ingot_rows *key = queue_key_check(ctx, self);
    const ingot_rows *children = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT nspname, relname FROM pg_inherits\n"
                                    "JOIN pg_class AS c ON c.oid = inhrelid AND relispartition\n"
                                    "JOIN pg_namespace AS n ON n.oid = relnamespace\n"
                                    "WHERE inhparent = to_regclass(%L)",
                                    table),
                          &children));
    self->is_partitioned = key->count > 0;
    if (!self->is_partitioned) {
        return INGOT_OK;
    }
    for (size_t i = 0; i < children->count; i++) {
        INGOT_PUSH(
            scope, self->present,
            ingot_sql(scope, "%I.%I", ingot_cell(children, i, 0), ingot_cell(children, i, 1)));
    }
    self->regroups = !ingot_is(ingot_state(ctx), "layout", self->layout.description);
    bool retypes_key = false;
    INGOT_TRY(compare_columns(ctx, self, &retypes_key));
    if (!ingot_equal(ingot_cell(key, 0, 0), "t") || retypes_key) {
        ingot_fail_at(scope, ingot_place_of(ctx->options, "partition_by"), "partition_key_changed",
                      "cannot change the partition key of %s", ingot_display(scope, ctx->existing));
        return ingot_hint(scope, "drop the table, and the next build makes it anew");
    }
    return INGOT_OK;
}

/* A sum of hashes does not depend on the rows' order, and counts duplicates. */
static const char *checksums(ingot_scope *scope, const build *self, const ingot_relation *table)
{
    return ingot_sql(
        scope,
        "SELECT %s AS low, sum(hashtextextended(CAST(ROW(%N) AS text), 0)) AS checksum\n"
        "FROM %s GROUP BY 1",
        self->layout.low_of_row, &self->columns, table->sql);
}

static ingot_status plan_partitions(ingot_ctx *ctx, build *self)
{
    ingot_scope *scope = ctx->scope;
    const bool compares =
        self->is_partitioned && !self->regroups && !self->changes_columns && !ctx->full_refresh;
    const char *changed =
        compares ? ingot_sql(scope,
                             "(CAST(ROW(low) AS text), checksum) NOT IN (\n"
                             "  SELECT CAST(ROW(low) AS text), checksum FROM %Q AS old)",
                             checksums(scope, self, ctx->destination))
                 : "true";
    const ingot_rows *found = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT low, %s, coalesce(%s, 'default'), %s\n"
                                    "FROM %Q AS new ORDER BY low",
                                    self->layout.high, self->layout.label, changed,
                                    checksums(scope, self, self->rows)),
                          &found));
    if (found->count > MOST_PARTITIONS) {
        ingot_fail(scope, "limit_exceeded", "the rows would need %zu partitions", found->count);
        return ingot_hint(scope, "raise partition_grain or partition_size, to have at most %d",
                          MOST_PARTITIONS);
    }
    for (size_t i = 0; i < found->count; i++) {
        INGOT_PUSH(scope, self->wanted,
                   (partition){name_beside(ctx, ingot_cell(found, i, 2)), ingot_cell(found, i, 0),
                               ingot_cell(found, i, 1), ingot_equal(ingot_cell(found, i, 3), "t")});
    }
    return INGOT_OK;
}

/* CREATE TABLE ... PARTITION OF would lock readers out from here on; ATTACH does not. */
static void add_partition(ingot_ctx *ctx, const ingot_relation *parent, const partition *added)
{
    ingot_scope *scope = ctx->scope;
    const char *bounds = added->low == NULL ? "DEFAULT"
                                            : ingot_sql(scope, "FOR VALUES FROM (%L) TO (%L)",
                                                        added->low, added->high);
    ingot_queue(ctx->adapter, ingot_sql(scope, "CREATE TABLE %s (LIKE %s INCLUDING CONSTRAINTS)",
                                        added->table->sql, parent->sql));
    ingot_queue(ctx->adapter, ingot_sql(scope, "ALTER TABLE %s ATTACH PARTITION %s %s", parent->sql,
                                        added->table->sql, bounds));
}

/* The adapter knows how to delete from a table that is published for replication. */
static ingot_status delete_rows(ingot_ctx *ctx, const ingot_relation *table)
{
    const ingot_dml deletion = {.size = sizeof deletion, .kind = INGOT_DELETE, .target = table};
    const ingot_rows *deleted = NULL;
    return ctx->adapter->engine->write(ctx->adapter, &deletion, &deleted);
}

/* Fills the changed partitions in one pass, emptying those in `present` and adding the others. */
static ingot_status refill(ingot_ctx *ctx, const build *self, const ingot_relation *parent,
                           const ingot_names *present, int64_t *written)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer conditions = ingot_new_buffer(scope);
    ingot_buffer lows = ingot_new_buffer(scope);
    ingot_names tables = {0};
    for (size_t i = 0; i < self->wanted.count; i++) {
        const partition *next = &self->wanted.items[i];
        if (!next->changed) {
            continue;
        }
        if (ingot_contains(present, next->table->sql)) {
            INGOT_TRY(delete_rows(ctx, next->table));
        } else {
            add_partition(ctx, parent, next);
        }
        if (next->low == NULL) {
            ingot_append_sql(&conditions, " OR %s IS NULL", self->layout.low_of_row);
        } else {
            ingot_append_sql(&lows, ", %L", next->low);
        }
        INGOT_PUSH(scope, tables, next->table->sql);
    }
    ingot_report(ctx, "partitions_replaced", ingot_new_integer(scope, (int64_t)tables.count));
    *written = 0;
    if (tables.count == 0) {
        return INGOT_OK;
    }
    const ingot_rows *inserted = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "INSERT INTO %s (%N)\n"
                                    "SELECT %N FROM %s WHERE %s IN (NULL%s)%s",
                                    parent->sql, &self->columns, &self->columns, self->rows->sql,
                                    self->layout.low_of_row, lows.text, conditions.text),
                          &inserted));
    *written = inserted->affected;
    ingot_queue(ctx->adapter, ingot_sql(scope, "ANALYZE %s", ingot_join(scope, &tables, ", ")));
    return INGOT_OK;
}

/* The host's promotion puts the new table in the place of whatever is there, under its views. */
static ingot_status create_table(ingot_ctx *ctx, void *argument)
{
    const build *self = argument;
    ingot_relation *parent = name_beside(ctx, "new");
    parent->kind = INGOT_TABLE;
    ingot_queue(ctx->adapter,
                ingot_sql(ctx->scope, "CREATE TABLE %s (LIKE %s) PARTITION BY RANGE (%I)",
                          parent->sql, self->rows->sql, self->layout.column->name));
    INGOT_TRY(refill(ctx, self, parent, &(ingot_names){0}, &parent->rows));
    INGOT_TRY(ingot_promote(ctx, parent));

    /* A table that a swap would strip of something is refilled instead, and stays as it was. */
    const ingot_rows *key = queue_key_check(ctx, self);
    INGOT_TRY(ingot_flush(ctx->adapter));
    if (key->count == 0) {
        ingot_fail(ctx->scope, "cannot_replace", "cannot replace %s by a partitioned table",
                   ingot_display(ctx->scope, ctx->destination));
        return ingot_hint(ctx->scope, "drop its triggers, policies and foreign keys, or the table");
    }
    return INGOT_OK;
}

/* Unlike a DROP of our own, the adapter's waits for a running pg_dump, and for older snapshots that
 * may still see rows in the partition. */
static ingot_status drop_partitions(ingot_ctx *ctx, const ingot_names *tables)
{
    for (size_t i = 0; i < tables->count; i++) {
        const ingot_relation *table =
            INGOT_MAKE(ctx->scope, ingot_relation, .sql = tables->items[i]);
        INGOT_TRY(ingot_inspect(ctx, table, &table));
        INGOT_TRY(ctx->adapter->engine->drop(ctx->adapter, table));
        ingot_mark_written(ctx);
    }
    return INGOT_OK;
}

/* Promoting rows to a partitioned table refills it. The host then changes its columns in a way that
 * older snapshots can bear. */
static ingot_status refill_with_new_columns(ingot_ctx *ctx, const build *self,
                                            const ingot_names *present)
{
    for (size_t i = 0; i < self->wanted.count; i++) {
        if (!ingot_contains(present, self->wanted.items[i].table->sql)) {
            add_partition(ctx, ctx->destination, &self->wanted.items[i]);
        }
    }
    ingot_report(ctx, "partitions_replaced",
                 ingot_new_integer(ctx->scope, (int64_t)self->wanted.count));
    return ingot_promote(ctx, self->rows);
}

/* An older snapshot still sees deleted rows. So a partition is only emptied, and is `spent` once
 * vacuum has freed its pages. */
static ingot_status retire_partition(ingot_ctx *ctx, const char *table, ingot_names *spent)
{
    const ingot_rows *found = NULL;
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(ctx->scope, "SELECT pg_relation_size(%L) = 0, EXISTS (TABLE %s)", table, table),
        &found));
    if (ingot_equal(ingot_cell(found, 0, 0), "t")) {
        INGOT_PUSH(ctx->scope, *spent, table);
    } else if (ingot_equal(ingot_cell(found, 0, 1), "t")) {
        const ingot_relation *inspected = INGOT_MAKE(ctx->scope, ingot_relation, .sql = table);
        INGOT_TRY(ingot_inspect(ctx, inspected, &inspected));
        INGOT_TRY(delete_rows(ctx, inspected));
        ingot_mark_written(ctx);
    }
    return INGOT_OK;
}

static ingot_status update_table(ingot_ctx *ctx, void *argument)
{
    ingot_scope *scope = ctx->scope;
    const build *self = argument;
    ingot_names present = self->present;
    if (self->regroups) {
        INGOT_TRY(drop_partitions(ctx, &present));
        present.count = 0;
    }
    if (self->changes_columns) {
        INGOT_TRY(refill_with_new_columns(ctx, self, &present));
    } else {
        int64_t written = 0;
        INGOT_TRY(refill(ctx, self, ctx->destination, &present, &written));
        ingot_count_rows(ctx, written);
    }

    ingot_names wanted = {0};
    ingot_names spent = {0};
    bool has_added = false;
    for (size_t i = 0; i < self->wanted.count; i++) {
        INGOT_PUSH(scope, wanted, self->wanted.items[i].table->sql);
        has_added |= !ingot_contains(&present, wanted.items[i]);
    }
    for (size_t i = 0; i < present.count; i++) {
        if (!ingot_contains(&wanted, present.items[i])) {
            INGOT_TRY(retire_partition(ctx, present.items[i], &spent));
        }
    }
    if (has_added || spent.count > 0) {
        /* A query planned for the old partitions must not run against the new rows. */
        ingot_queue(ctx->adapter, ingot_sql(scope, "LOCK TABLE ONLY %s", ctx->destination->sql));
    }
    INGOT_TRY(drop_partitions(ctx, &spent));
    ingot_report_text(ctx, "action", "update");
    return INGOT_OK;
}

static ingot_status materialize(ingot_ctx *ctx)
{
    build self = {0};
    if (!ingot_equal(ctx->adapter->engine->dialect, "postgres")) {
        ingot_fail(ctx->scope, "unsupported", "\"partitioned\" works on PostgreSQL alone");
        return ingot_hint(ctx->scope, "use `materialized table` on this engine");
    }
    INGOT_TRY(ingot_stage_as(ctx, ctx->sql, INGOT_DELTA, &self.rows));
    self.columns = ingot_column_names(ctx->scope, &self.rows->columns);
    INGOT_TRY(choose_layout(ctx, &self.rows->columns, &self.layout));
    INGOT_TRY(ctx->run_audits(ctx, self.rows, NULL));
    /* The table will hold exactly these rows, so the host need not audit it under its locks. */
    ingot_set_audited(ctx, true);

    if (ctx->existing != NULL) {
        INGOT_TRY(survey_destination(ctx, &self));
    }
    INGOT_TRY(plan_partitions(ctx, &self));
    ingot_set_state(ctx, "layout", ingot_new_text(ctx->scope, self.layout.description));
    return ingot_transact(ctx, INGOT_PUBLISH, self.is_partitioned ? update_table : create_table,
                          &self);
}

static ingot_status validate(ingot_definition *model)
{
    if (ingot_get_integer(model->options, "partition_size", 1) < 1) {
        return ingot_fail_at(model->scope, ingot_place_of(model->options, "partition_size"),
                             "invalid_option", "\"partition_size\" must be at least 1");
    }
    return INGOT_OK;
}

/* Lets `ingot check` find a wrong `partition_by` without reading rows. */
static ingot_status shape(ingot_ctx *ctx, ingot_columns *columns)
{
    return choose_layout(ctx, columns, &(layout){0});
}

static const ingot_option options[] = {
    INGOT_OPTION("partition_by", INGOT_OPTION_TEXT, .required = true,
                 .help = "The date, timestamp or integer column that divides the rows."),
    INGOT_OPTION("partition_grain", INGOT_OPTION_TEXT, .fallback = "month",
                 .choices = "day week month year", .help = "How much time a partition spans."),
    INGOT_OPTION("partition_size", INGOT_OPTION_INTEGER, .fallback = "1000000",
                 .help = "How many integers a partition spans."),
    INGOT_END_OF_OPTIONS,
};

static const ingot_materialization partitioned = {
    .size = sizeof partitioned,
    .name = "partitioned",
    .summary = "A range-partitioned table, of which only the changed partitions are rewritten.",
    .options = options,
    .needs = INGOT_CAN_QUERY | INGOT_CAN_UPDATE,
    .materialize = materialize,
    .validate = validate,
    .shape = shape,
    .sample_header = "partition_by updated_at",
};

static const ingot_materialization *const materializations[] = {&partitioned, NULL};

INGOT_PLUGIN(.name = "partitioned", .version = "1.0.0", .materializations = materializations)
