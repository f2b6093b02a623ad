/*
 * DuckDB's catalog is transactional and takes no locks, so a swap is a drop and a rename. A table
 * with a foreign key, which a swap would shed, is refilled instead. So is one with a check or a
 * generated column while its columns stay; when they change, it is defined anew and filled.
 */
#include "change/publish.h"

#include "catalog/catalog.h"
#include "catalog/definition.h"
#include "change/alter.h"
#include "change/attachments.h"
#include "change/views.h"
#include "change/write.h"
#include "session/names.h"

typedef struct publisher {
    ingot_connection *connection;
    const ingot_publication *publication;
    ingot_relation *before; /* the destination, as it is now */
    duckdb_attachments attached;
    duckdb_elements elements; /* of its definition */
    ingot_relation *staged;   /* inspected; of a query, only its columns, and only if needed */
} publisher;

/* The declared indexes that are not among those kept. */
static ingot_indexes missing_indexes(const publisher *self)
{
    const ingot_publication *publication = self->publication;
    ingot_indexes missing = {0};

    for (size_t i = 0; i < publication->indexes.count; i++) {
        const char *name = publication->indexes.items[i]->name;
        if (!ingot_contains(&self->before->indexes, name) ||
            ingot_contains(&publication->drop_indexes, name)) {
            INGOT_PUSH(self->connection->scope, missing, publication->indexes.items[i]);
        }
    }
    return missing;
}

static ingot_status make_view(const publisher *self)
{
    ingot_connection *connection = self->connection;

    if (self->before->kind == INGOT_TABLE) {
        INGOT_TRY(duckdb_drop(connection, self->before));
    }
    return duckdb_define_view(connection, self->before, self->publication->staged->query);
}

/* Whether the table after the swap is known without asking the catalog. It is not if a primary key
 * makes columns NOT NULL, or if the staged table must be copied because it has indexes or is in
 * another schema. */
static bool is_result_known(const publisher *self)
{
    bool plain =
        self->staged->indexes.count == 0 && ingot_equal(self->staged->schema, self->before->schema);
    for (size_t i = 0; i < self->attached.indexes.count; i++) {
        plain &= !self->attached.indexes.items[i].primary;
    }
    return plain;
}

static ingot_status define_and_fill(const publisher *self, ingot_relation *after)
{
    ingot_connection *connection = self->connection;
    ingot_scope *scope = connection->scope;
    duckdb_attachments own;

    INGOT_TRY(duckdb_read_attachments(connection, self->staged, &own));
    const duckdb_elements fresh = duckdb_read_definition(scope, own.definition);
    const duckdb_elements all =
        duckdb_carry_formulas(connection, &self->elements, self->before, &fresh, self->staged);
    ingot_queue(connection, duckdb_write_definition(scope, after, &all));
    duckdb_restore_column_rules(connection, &self->elements, self->before, after);
    ingot_queue(connection, ingot_sql(scope, "INSERT INTO %s BY NAME FROM %s", after->sql,
                                      self->publication->staged->sql));
    INGOT_TRY(duckdb_drop(connection, self->publication->staged));
    INGOT_TRY(
        duckdb_describe(connection, ingot_sql(scope, "FROM %s", after->sql), &after->columns));
    after->columns = duckdb_with_comments(scope, &after->columns, &self->staged->columns);
    duckdb_restore_indexes(connection, &own, self->staged, after);
    return INGOT_OK;
}

static ingot_status swap(const publisher *self)
{
    ingot_connection *connection = self->connection;
    ingot_scope *scope = connection->scope;
    const ingot_indexes missing = missing_indexes(self);
    const duckdb_attachments kept =
        duckdb_keep_indexes(scope, &self->attached, &self->publication->drop_indexes, true);
    ingot_relation *after = ingot_new_relation(scope, self->before->schema, self->before->name);

    if (self->before->kind != INGOT_ABSENT) {
        INGOT_TRY(duckdb_drop(connection, self->before));
    }
    duckdb_copy_inspected(scope, self->staged, after);
    /* DuckDB will not alter a table that has an index, or whose rows this transaction has changed.
     */
    const bool is_alterable =
        self->staged->indexes.count == 0 && !duckdb_session_of(connection)->has_changed_rows;
    const bool has_formulas = duckdb_has_formulas(&self->elements);
    const bool has_rules = has_formulas || duckdb_has_column_rules(&self->elements, self->before);
    if (has_formulas || (has_rules && !is_alterable)) {
        INGOT_TRY(define_and_fill(self, after));
    } else {
        INGOT_TRY(duckdb_rename(connection, self->staged, after));
        duckdb_restore_column_rules(connection, &self->elements, self->before, after);
    }
    after->rows = self->publication->staged->rows;
    duckdb_restore_indexes(connection, &kept, self->before, after);
    for (size_t i = 0; i < missing.count; i++) {
        duckdb_create_index(connection, after, missing.items[i]);
        INGOT_PUSH(scope, after->indexes, missing.items[i]->name);
    }
    duckdb_restore_comments(connection, self->before, after);
    duckdb_session_of(connection)->new_table = duckdb_hash_name(scope, after);
    return !has_rules && is_result_known(self) ? duckdb_cache_put(connection, after) : INGOT_OK;
}

static ingot_status refuse_refill(const publisher *self, const char *column)
{
    ingot_scope *scope = self->connection->scope;

    ingot_fail(scope, "cannot_refill", "\"%s\" must keep its columns, and \"%s\" would change",
               ingot_display(scope, self->before), column);
    if (self->attached.constraints.count > 0) {
        ingot_detail(scope, "replacing the table would shed: %s",
                     ingot_join(scope, &self->attached.constraints, "; "));
    }
    return ingot_hint(scope, "give the column as it was, or change the table by hand first");
}

/* A table that the model asks to keep may have columns that the query lacks, and converts inserted
 * values to its own types. */
static ingot_status adapt_columns(const publisher *self)
{
    const ingot_columns *present = &self->before->columns;
    const ingot_names generated =
        duckdb_generated_columns(self->connection->scope, &self->elements);
    ingot_alteration alteration = {.table = self->before};

    for (size_t i = 0; !self->publication->keep_object && i < present->count; i++) {
        const ingot_column *incoming =
            ingot_find_column(&self->staged->columns, present->items[i]->name);
        if (incoming == NULL
                ? !ingot_contains(&generated, present->items[i]->name)
                : self->connection->engine->widen(self->connection->scope, present->items[i],
                                                  incoming) != present->items[i]->type) {
            return refuse_refill(self, present->items[i]->name);
        }
    }
    for (size_t i = 0; i < self->staged->columns.count; i++) {
        if (ingot_find_column(present, self->staged->columns.items[i]->name) == NULL) {
            INGOT_PUSH(self->connection->scope, alteration.add, self->staged->columns.items[i]);
        }
    }
    return alteration.add.count > 0 ? duckdb_alter(self->connection, &alteration) : INGOT_OK;
}

/* Rows that a foreign key points at must stay, so they are updated, and never in their key. */
static void merge_by_key(const publisher *self)
{
    ingot_scope *scope = self->connection->scope;
    const duckdb_key key = self->attached.referenced_key;
    ingot_columns key_columns = {0};
    ingot_buffer updates = ingot_new_buffer(scope);

    for (size_t i = 0; i < key.names.count; i++) {
        INGOT_PUSH(scope, key_columns, INGOT_MAKE(scope, ingot_column, .name = key.names.items[i]));
    }
    for (size_t i = 0; i < self->staged->columns.count; i++) {
        const char *name = self->staged->columns.items[i]->name;
        if (ingot_find_column(&key_columns, name) == NULL) {
            duckdb_shift_intervals(self->connection, self->before, self->publication->staged,
                                   key.sql, self->staged->columns.items[i]);
            ingot_append_sql(&updates, "%s%I = source.%I",
                             updates.length == 0 ? "WHEN MATCHED THEN UPDATE SET " : ", ", name,
                             name);
        }
    }
    ingot_queue(self->connection, ingot_sql(scope,
                                            "MERGE INTO %s AS target USING %s AS source USING %s\n"
                                            "%s\n"
                                            "WHEN NOT MATCHED THEN INSERT BY NAME\n"
                                            "WHEN NOT MATCHED BY SOURCE THEN DELETE",
                                            self->before->sql, self->publication->staged->sql,
                                            key.sql, updates.text));
}

/* MERGE would make one row of two with the same key, so the counts are compared afterwards. */
static const char *same_count_check(const publisher *self)
{
    ingot_scope *scope = self->connection->scope;
    return ingot_sql(
        scope, "SELECT error(%L)\nWHERE (SELECT count(*) FROM %s) <> (SELECT count(*) FROM %s)",
        ingot_format(scope, "the new rows of \"%s\" repeat its key %s",
                     ingot_display(scope, self->before), self->attached.referenced_key.sql),
        self->before->sql, self->publication->staged->sql);
}

static ingot_status refill(const publisher *self)
{
    ingot_connection *connection = self->connection;
    ingot_scope *scope = connection->scope;
    const ingot_relation *staged = self->publication->staged;
    const ingot_fittings changes = {.drop_indexes = self->publication->drop_indexes,
                                    .create_indexes = missing_indexes(self)};

    INGOT_TRY(adapt_columns(self));
    duckdb_load_indexes(connection, self->before);
    if (self->attached.referenced_key.sql != NULL) {
        merge_by_key(self);
        ingot_queue(connection, same_count_check(self));
    } else {
        ingot_queue(connection, ingot_sql(scope, "DELETE FROM %s", self->before->sql));
        ingot_queue(connection, ingot_sql(scope, "INSERT INTO %s BY NAME FROM %s",
                                          self->before->sql, staged->sql));
    }
    INGOT_TRY(duckdb_fit(connection, self->before, &changes));
    return duckdb_drop(connection, staged);
}

static bool keeps_columns(const publisher *self)
{
    const ingot_columns *present = &self->before->columns;
    const ingot_columns *incoming = &self->staged->columns;
    bool same = present->count == incoming->count;

    for (size_t i = 0; same && i < present->count; i++) {
        same = ingot_equal(present->items[i]->name, incoming->items[i]->name) &&
               ingot_equal(present->items[i]->type, incoming->items[i]->type);
    }
    return same;
}

/* Why no other table may take this one's place; NULL if one may. */
static const char *why_table_stays(const publisher *self)
{
    ingot_scope *scope = self->connection->scope;

    if (self->before->kind != INGOT_TABLE) {
        return NULL;
    }
    if (self->publication->keep_object) {
        return "the materialization keeps its table";
    }
    if (self->attached.constraints.count > 0) {
        return ingot_format(scope, "a swap would shed %s",
                            ingot_join(scope, &self->attached.constraints, "; "));
    }
    const bool has_only_checks = duckdb_has_formulas(&self->elements) &&
                                 duckdb_generated_columns(scope, &self->elements).count == 0;
    return has_only_checks && keeps_columns(self) ? "a swap would shed its checks" : NULL;
}

static ingot_status choose_method(publisher *self, ingot_method *method)
{
    INGOT_TRY(duckdb_read_attachments(self->connection, self->before, &self->attached));
    self->elements = duckdb_read_definition(self->connection->scope, self->attached.definition);
    const char *stays = why_table_stays(self);
    const bool is_new = self->before->kind == INGOT_ABSENT;
    *method = stays != NULL ? (ingot_method){"refill", stays}
                            : (ingot_method){"swap", is_new ? "the table is new"
                                                            : "nothing stands against it"};
    return INGOT_OK;
}

static ingot_status replace(publisher *self, ingot_method *method)
{
    if (self->publication->staged->kind == INGOT_QUERY) {
        return make_view(self);
    }
    INGOT_TRY(choose_method(self, method));
    return ingot_equal(method->name, "refill") ? refill(self) : swap(self);
}

ingot_status duckdb_foresee_method(ingot_connection *connection, const ingot_forecast *forecast,
                                   ingot_method *method)
{
    const ingot_publication publication = {.keep_object = !forecast->replaces};
    publisher self = {connection, &publication};

    INGOT_TRY(duckdb_look_up(connection, forecast->destination, &self.before));
    self.staged = INGOT_MAKE(connection->scope, ingot_relation,
                             .columns = forecast->columns.count > 0 ? forecast->columns
                                                                    : self.before->columns);
    return choose_method(&self, method);
}

static ingot_status inspect_staged(publisher *self)
{
    const ingot_relation *staged = self->publication->staged;

    if (staged->kind != INGOT_QUERY) {
        return duckdb_look_up(self->connection, staged, &self->staged);
    }
    self->staged = INGOT_MAKE(self->connection->scope, ingot_relation, .kind = INGOT_VIEW);
    return self->before->kind == INGOT_VIEW
               ? duckdb_describe(self->connection, staged->query, &self->staged->columns)
               : INGOT_OK;
}

ingot_status duckdb_publish(ingot_connection *connection, ingot_publication *publication)
{
    publisher self = {connection, publication};
    ingot_relations candidates = {0};

    INGOT_TRY(duckdb_look_up(connection, publication->destination, &self.before));
    INGOT_TRY(inspect_staged(&self));
    /* No view can break if the kind and the columns stay the same. */
    if (self.before->kind != INGOT_ABSENT &&
        (self.before->kind != self.staged->kind || !keeps_columns(&self))) {
        INGOT_TRY(duckdb_list_candidates(connection, self.before, &candidates));
    }
    INGOT_TRY(replace(&self, &publication->method));
    INGOT_TRY(duckdb_check_views(connection, self.before, &candidates, publication->dependents));
    return ingot_flush(connection);
}
