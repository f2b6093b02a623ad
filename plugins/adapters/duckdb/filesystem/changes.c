#include "filesystem/changes.h"

#include <ingot/tokens.h>

#include <stdlib.h>

#include "catalog/catalog.h"
#include "catalog/types.h"
#include "change/alter.h"
#include "change/write.h"
#include "filesystem/format.h"
#include "filesystem/json_values.h"
#include "filesystem/store.h"

/* Reading */

static ingot_status set_columns(ingot_connection *connection, dataset *self, const char *query)
{
    ingot_columns columns = {0};

    INGOT_TRY(duckdb_describe(connection, query, &columns));
    self->columns = (ingot_columns){0};
    for (size_t i = 0; i < columns.count; i++) {
        INGOT_PUSH(self->scope, self->columns,
                   duckdb_new_column(self->scope, ingot_copy(self->scope, columns.items[i]->name),
                                     ingot_copy(self->scope, columns.items[i]->type)));
    }
    return INGOT_OK;
}

static ingot_status set_partitions(ingot_scope *scope, dataset *self, ingot_names keys,
                                   ingot_place place)
{
    self->partition_by = (ingot_names){0};
    for (size_t i = 0; i < keys.count; i++) {
        const ingot_column *key = ingot_find_column(&self->columns, keys.items[i]);
        if (key == NULL) {
            const ingot_names names = ingot_column_names(scope, &self->columns);
            ingot_fail_at(scope, place, "unknown_column", "partition column \"%s\" does not exist",
                          keys.items[i]);
            return ingot_suggest(scope, keys.items[i], &names);
        }
        INGOT_PUSH(self->scope, self->partition_by, key->name);
    }
    if (keys.count >= self->columns.count) {
        ingot_fail_at(scope, place, "invalid_option",
                      "every column of \"%s\" is a partition column",
                      ingot_display(scope, self->relation));
        return ingot_hint(scope, "select one more, for the files to hold");
    }
    return INGOT_OK;
}

static ingot_status require_commas(ingot_scope *scope, const dataset *self)
{
    if (self->columns.count == 0 || self->columns.count > 1 + self->partition_by.count ||
        strpbrk(self->columns.items[0]->name, ";\t|") == NULL) {
        return INGOT_OK;
    }
    ingot_fail(scope, "invalid_dataset", "commas do not separate the columns of \"%s\"",
               self->parts.items[0].location);
    return ingot_hint(scope, "a sink adds only to CSV files like its own: convert or move them");
}

static ingot_status set_json_columns(ingot_connection *connection, dataset *self)
{
    ingot_scope *lasting = self->scope;
    const ingot_rows *keys = NULL;

    INGOT_TRY(ingot_query(connection, format_json_columns(connection->scope, &self->parts), &keys));
    for (size_t i = 0; i < keys->count; i++) {
        INGOT_PUSH(lasting, self->columns,
                   duckdb_new_column(lasting, ingot_copy(lasting, ingot_cell(keys, i, 0)),
                                     ingot_copy(lasting, ingot_cell(keys, i, 1))));
    }
    if (keys->count == 0) {
        ingot_fail(connection->scope, "invalid_dataset", "no record of \"%s\" names a column",
                   self->parts.items[0].location);
        return ingot_hint(connection->scope, "move the file out of the folder, or delete it");
    }
    for (size_t i = 0; i < self->partition_by.count; i++) {
        const char *name = ingot_copy(lasting, self->partition_by.items[i]);
        if (ingot_find_column(&self->columns, name) == NULL) {
            INGOT_PUSH(lasting, self->columns, duckdb_new_column(lasting, name, "VARCHAR"));
        }
    }
    return INGOT_OK;
}

/* Files that another program wrote have no manifest, so their columns are read from the files. */
static ingot_status complete(ingot_connection *connection, dataset *self)
{
    ingot_scope *scope = connection->scope;

    if (self->columns.count == 0) {
        self->partition_by = (ingot_names){0};
        for (const char *step = self->parts.items[0].name; strchr(step, '/') != NULL;
             step = strchr(step, '/') + 1) {
            const size_t length = strcspn(step, "=/");
            if (step[length] == '=') {
                INGOT_PUSH(scope, self->partition_by, ingot_copy_bytes(scope, step, length));
            }
        }
        INGOT_TRY(ingot_equal(self->format, "json")
                      ? set_json_columns(connection, self)
                      : set_columns(connection, self, format_read(scope, self, &self->parts)));
        self->is_untyped = !ingot_equal(self->format, "parquet");
        INGOT_TRY(ingot_equal(self->format, "csv") ? require_commas(scope, self) : INGOT_OK);
    }
    return set_partitions(scope, self, self->partition_by, INGOT_NOWHERE);
}

/* Creates a view over the dataset's files, under the destination's name. */
static ingot_status mount(ingot_connection *connection, const dataset *self)
{
    ingot_scope *scope = connection->scope;

    INGOT_TRY(duckdb_ensure_schema(connection, self->relation->schema));
    return ingot_execute(connection,
                         ingot_sql(scope, "CREATE OR REPLACE VIEW %s AS\n%s", self->relation->sql,
                                   format_read(scope, self, &self->parts)));
}

/* `*found` is NULL unless the relation is a dataset that exists. */
static ingot_status find(ingot_connection *connection, const ingot_relation *relation,
                         dataset **found)
{
    *found = NULL;
    if (relation->schema != NULL) {
        INGOT_TRY(store_read(connection, relation, found));
        *found = dataset_exists(*found) ? *found : NULL;
    }
    return INGOT_OK;
}

static ingot_status inspect_one(ingot_connection *connection, ingot_relation *relation)
{
    dataset *found = NULL;

    INGOT_TRY(find(connection, relation, &found));
    if (found == NULL) {
        INGOT_TRY(duckdb_inspect_one(connection, relation));
        relation->kind = relation->kind == INGOT_VIEW ? INGOT_ABSENT : relation->kind;
        return INGOT_OK;
    }
    INGOT_TRY(complete(connection, found));
    INGOT_TRY(mount(connection, found));
    relation->kind = INGOT_TABLE;
    return duckdb_describe(connection, ingot_sql(connection->scope, "FROM %s", relation->sql),
                           &relation->columns);
}

ingot_status filesystem_inspect(ingot_connection *connection, const ingot_relations *relations)
{
    for (size_t i = 0; i < relations->count; i++) {
        INGOT_TRY(inspect_one(connection, relations->items[i]));
    }
    return INGOT_OK;
}

static ingot_relations find_tables(ingot_scope *scope, const char *query)
{
    ingot_relations tables = {0};

    for (ingot_scanner at = ingot_scan(scope, query); ingot_scanning(&at);) {
        const bool precedes_table = ingot_at(&at, "from join");
        ingot_advance(&at);
        const ingot_names parts = precedes_table ? ingot_read_name(&at) : (ingot_names){0};
        if (parts.count == 2) {
            INGOT_PUSH(scope, tables, ingot_new_relation(scope, parts.items[0], parts.items[1]));
        }
    }
    return tables;
}

ingot_status filesystem_mount_inputs(ingot_connection *connection, const char *query)
{
    const ingot_relations tables = find_tables(connection->scope, query);
    return filesystem_inspect(connection, &tables);
}

/* Writing */

/* JSON without rows is a file of no bytes, which a source would take for a failed export. */
static ingot_status remove_empty_part(ingot_connection *connection, dataset *self)
{
    const dataset_files first = {self->parts.items, 1, 0};
    if (self->parts.count < 2 || first.items[0].bytes > 0 ||
        first.items[0].origin != DATASET_WRITTEN) {
        return INGOT_OK;
    }
    INGOT_TRY(store_pass_on(connection, self, dataset_remove_parts(self, &first, false)));
    self->parts = (dataset_files){self->parts.items + 1, self->parts.count - 1, 0};
    return INGOT_OK;
}

/* An empty result adds no file, unless the dataset has none: one is needed to hold the columns. */
static ingot_status add_rows(ingot_connection *connection, dataset *self, const char *query,
                             const ingot_rows **result)
{
    const char *folder = NULL;

    INGOT_TRY(store_new_folder(connection, &folder));
    INGOT_TRY(
        ingot_query(connection, format_write(connection->scope, self, query, folder), result));
    if ((*result)->affected != 0 || self->parts.count == 0) {
        INGOT_TRY(store_pass_on(connection, self, dataset_add_parts(self, folder)));
        INGOT_TRY(remove_empty_part(connection, self));
    }
    self->changed = true;
    return mount(connection, self);
}

static ingot_status remove_all_parts(ingot_connection *connection, dataset *self, bool copied)
{
    INGOT_TRY(store_pass_on(connection, self, dataset_remove_parts(self, &self->parts, copied)));
    self->parts = (dataset_files){0};
    return INGOT_OK;
}

/* Gives a dataset without parts the query's columns and rows, in the connection's format. */
static ingot_status fill(ingot_connection *connection, dataset *self, const char *query,
                         ingot_names keys, ingot_place place)
{
    const ingot_rows *result = NULL;

    INGOT_TRY(set_columns(connection, self, query));
    INGOT_TRY(set_partitions(connection->scope, self, keys, place));
    INGOT_TRY(
        store_pass_on(connection, self, dataset_set_format(self, store_of(connection)->format)));
    return add_rows(connection, self, query, &result);
}

/* `query` reads the dataset's own parts. */
static ingot_status rewrite(ingot_connection *connection, dataset *self, const char *query,
                            ingot_names keys)
{
    INGOT_TRY(remove_all_parts(connection, self, true));
    return fill(connection, self, query, keys, INGOT_NOWHERE);
}

ingot_status filesystem_publish(ingot_connection *connection, ingot_publication *publication)
{
    ingot_scope *scope = connection->scope;
    const ingot_value *strategy = ingot_get(publication->header, "write_strategy");
    dataset *self = NULL;

    INGOT_TRY(store_edit(connection, publication->destination, &self));
    INGOT_TRY(remove_all_parts(connection, self, false));
    self->is_untyped = false;
    INGOT_TRY(fill(connection, self, ingot_sql(scope, "FROM %s", publication->staged->sql),
                   ingot_get_names(scope, strategy, "partition_by"),
                   ingot_place_of(strategy, "partition_by")));
    return duckdb_drop(connection, publication->staged);
}

static bool is_partitioned_by(const dataset *self, const ingot_names *keys)
{
    bool same = keys->count == self->partition_by.count;
    for (size_t i = 0; i < keys->count; i++) {
        same &= ingot_contains(&self->partition_by, keys->items[i]);
    }
    return same;
}

/* Opens an existing dataset for a change. If the connection's format or the partition columns,
 * which may be NULL, are not what its files have, they are all written again first. */
static ingot_status edit(ingot_connection *connection, const ingot_relation *relation,
                         const ingot_names *keys, dataset **edited)
{
    INGOT_TRY(store_edit(connection, relation, edited));
    dataset *self = *edited;
    INGOT_TRY(complete(connection, self));
    keys = keys != NULL && !is_partitioned_by(self, keys) ? keys : &self->partition_by;
    if (keys == &self->partition_by && ingot_equal(self->format, store_of(connection)->format)) {
        return INGOT_OK;
    }
    ingot_connection_log(connection, INGOT_LOG_INFO,
                         "writing every file again, for a new format or new partition columns");
    return rewrite(connection, self, format_read(connection->scope, self, &self->parts), *keys);
}

/* A column that was read as text or JSON takes its type in the model, if that alters no value. The
 * host has cast `source` likewise, so that type is the staged table's. */
static ingot_status adopt_types(ingot_connection *connection, dataset *self, const char *source)
{
    ingot_scope *scope = connection->scope;
    ingot_columns incoming = {0};
    ingot_buffer tests = ingot_new_buffer(scope);
    const ingot_rows *fit = NULL;
    const char *query = ingot_sql(scope, "FROM %s", source);
    const ingot_relations staged = find_tables(scope, query);

    INGOT_TRY(duckdb_describe(
        connection, staged.count == 1 ? ingot_sql(scope, "FROM %s", staged.items[0]->sql) : query,
        &incoming));
    for (size_t i = 0; i < self->columns.count; i++) {
        const ingot_column *column = self->columns.items[i];
        const ingot_column *match = ingot_find_column(&incoming, column->name);
        ingot_separate(&tests, ", ");
        ingot_append_sql(&tests, "count(*) FILTER (%I IS NOT NULL AND (%s) IS NOT TRUE)",
                         column->name,
                         match != NULL ? format_survives(scope, column, match->type) : "true");
    }
    INGOT_TRY(ingot_query(connection,
                          ingot_sql(scope, "SELECT %s FROM (%Q UNION ALL BY NAME %Q)", tests.text,
                                    format_read(scope, self, &self->parts), query),
                          &fit));
    for (size_t i = 0; i < self->columns.count; i++) {
        const ingot_column *column = self->columns.items[i];
        const ingot_column *match = ingot_find_column(&incoming, column->name);
        if (match != NULL && ingot_equal(ingot_cell(fit, 0, i), "0")) {
            self->columns.items[i] =
                duckdb_new_column(self->scope, column->name, ingot_copy(self->scope, match->type));
        }
    }
    self->is_untyped = false;
    return INGOT_OK;
}

/* `untyped` is the column as the host has cast it; NULL if it is as the dataset has it. */
static const char *convert(ingot_scope *scope, const ingot_column *column,
                           const ingot_column *untyped)
{
    if (untyped == NULL || untyped->family != INGOT_FAMILY_JSON) {
        return duckdb_convert(scope, column->name, column->type);
    }
    return json_read_value(scope, json_protect(scope, ingot_sql(scope, "%I", column->name)),
                           column->type);
}

static ingot_status insert(ingot_connection *connection, const ingot_dml *dml,
                           const ingot_rows **result)
{
    ingot_scope *scope = connection->scope;
    ingot_buffer selected = ingot_new_buffer(scope);
    dataset *self = NULL;

    INGOT_TRY(edit(connection, dml->target, NULL, &self));
    ingot_columns untyped = {0};
    for (size_t i = 0; self->is_untyped && i < self->columns.count; i++) {
        INGOT_PUSH(scope, untyped, self->columns.items[i]);
    }
    INGOT_TRY(self->is_untyped ? adopt_types(connection, self, dml->source->sql) : INGOT_OK);
    for (size_t i = 0; i < self->columns.count; i++) {
        const ingot_column *column = self->columns.items[i];
        ingot_separate(&selected, ", ");
        ingot_append_sql(&selected, "%s AS %I",
                         ingot_contains(&dml->columns, column->name)
                             ? convert(scope, column, ingot_find_column(&untyped, column->name))
                             : ingot_sql(scope, "CAST(NULL AS %s)", column->type),
                         column->name);
    }
    return add_rows(
        connection, self,
        ingot_sql(scope, "SELECT %s FROM %s AS source", selected.text, dml->source->sql), result);
}

static dataset_files take_partitions(ingot_scope *scope, dataset *self, const ingot_rows *folders)
{
    ingot_map *doomed = ingot_new_map(scope);
    dataset_files taken = {0};
    size_t kept = 0;

    for (size_t i = 0; i < folders->count; i++) {
        ingot_map_put(scope, doomed, ingot_cell(folders, i, 0), self);
    }
    for (size_t i = 0; i < self->parts.count; i++) {
        const dataset_file part = self->parts.items[i];
        const size_t length = (size_t)(basename(part.name) - part.name);
        if (ingot_map_get(scope, doomed, ingot_copy_bytes(scope, part.name, length)) != NULL) {
            INGOT_PUSH(scope, taken, part);
        } else {
            self->parts.items[kept++] = part;
        }
    }
    self->parts.count = kept;
    return taken;
}

static ingot_status delete_partitions(ingot_connection *connection, const ingot_dml *dml,
                                      const ingot_rows **result)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = NULL;
    dataset *self = NULL;

    INGOT_TRY(edit(connection, dml->target, &dml->keys, &self));
    INGOT_TRY(ingot_query(connection, format_partitions(scope, self, dml->source->sql), &rows));
    const dataset_files taken = take_partitions(scope, self, rows);
    INGOT_TRY(store_pass_on(connection, self, dataset_remove_parts(self, &taken, false)));
    INGOT_TRY(ingot_query(
        connection, ingot_sql(scope, "SELECT count(*) FROM %Q", format_read(scope, self, &taken)),
        &rows));
    *result = INGOT_MAKE(scope, ingot_rows, .affected = strtoll(ingot_cell(rows, 0, 0), NULL, 10));
    self->changed = true;
    return mount(connection, self);
}

ingot_status filesystem_write(ingot_connection *connection, const ingot_dml *dml,
                              const ingot_rows **result)
{
    dataset *found = NULL;

    INGOT_TRY(find(connection, dml->target, &found));
    if (found == NULL) {
        return duckdb_write(connection, dml, result);
    }
    if (dml->kind == INGOT_INSERT) {
        return insert(connection, dml, result);
    }
    if (dml->kind == INGOT_DELETE && dml->keys.count > 0 && dml->filter == NULL) {
        return delete_partitions(connection, dml, result);
    }
    ingot_fail(connection->scope, "not_supported",
               "the rows in the files of \"%s\" cannot be changed",
               ingot_display(connection->scope, dml->target));
    return ingot_hint(connection->scope, "use the mode replace, append or delete_insert");
}

/* Every file is written again, so that a reader finds the same columns in each. */
ingot_status filesystem_alter(ingot_connection *connection, const ingot_alteration *alteration)
{
    ingot_scope *scope = connection->scope;
    dataset *self = NULL;

    INGOT_TRY(find(connection, alteration->table, &self));
    if (self == NULL) {
        return duckdb_alter(connection, alteration);
    }
    INGOT_TRY(edit(connection, alteration->table, NULL, &self));
    const char *altered = ingot_sql(scope, "SELECT %s FROM %Q",
                                    duckdb_altered_columns(scope, &self->columns, alteration),
                                    format_read(scope, self, &self->parts));
    return rewrite(connection, self, altered, self->partition_by);
}

ingot_status filesystem_drop(ingot_connection *connection, const ingot_relation *relation)
{
    dataset *self = NULL;

    INGOT_TRY(find(connection, relation, &self));
    if (self == NULL) {
        return duckdb_drop(connection, relation);
    }
    INGOT_TRY(store_edit(connection, relation, &self));
    INGOT_TRY(remove_all_parts(connection, self, false));
    self->columns = (ingot_columns){0};
    self->changed = true;
    return INGOT_OK;
}
