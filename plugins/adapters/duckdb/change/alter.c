/*
 * DuckDB will not drop or retype a column of a table that has an index, and will not alter or index
 * a table whose rows the same transaction has changed. In those cases the table is made again from
 * its own definition, inside the transaction, which costs two copies of its rows.
 */
#include "change/alter.h"

#include <fnmatch.h>

#include "catalog/catalog.h"
#include "catalog/definition.h"
#include "catalog/types.h"
#include "change/attachments.h"
#include "change/views.h"
#include "session/names.h"

#define HEX "[0-9a-f]"

static void alter_columns(ingot_connection *connection, const ingot_alteration *alteration)
{
    ingot_scope *scope = connection->scope;
    const char *table = ingot_sql(scope, "ALTER TABLE %s", alteration->table->sql);

    for (size_t i = 0; i < alteration->add.count; i++) {
        const ingot_column *column = alteration->add.items[i];
        ingot_queue(connection,
                    ingot_sql(scope, "%s ADD COLUMN %I %s", table, column->name, column->type));
    }
    for (size_t i = 0; i < alteration->drop.count; i++) {
        ingot_queue(connection,
                    ingot_sql(scope, "%s DROP COLUMN %I", table, alteration->drop.items[i]));
    }
    for (size_t i = 0; i < alteration->retype.count; i++) {
        const ingot_column *column = alteration->retype.items[i];
        ingot_queue(connection,
                    ingot_sql(scope, "%s ALTER COLUMN %I TYPE %s USING %s", table, column->name,
                              column->type, duckdb_convert(scope, column->name, column->type)));
    }
}

const char *duckdb_altered_columns(ingot_scope *scope, const ingot_columns *columns,
                                   const ingot_alteration *alteration)
{
    ingot_buffer selected = ingot_new_buffer(scope);

    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i]->name;
        const ingot_column *retyped = ingot_find_column(&alteration->retype, name);
        if (!ingot_contains(&alteration->drop, name)) {
            ingot_separate(&selected, ", ");
            if (retyped != NULL) {
                ingot_append_sql(&selected, "%s AS ", duckdb_convert(scope, name, retyped->type));
            }
            ingot_append_sql(&selected, "%I", name);
        }
    }
    for (size_t i = 0; i < alteration->add.count; i++) {
        ingot_separate(&selected, ", ");
        ingot_append_sql(&selected, "CAST(NULL AS %s) AS %I", alteration->add.items[i]->type,
                         alteration->add.items[i]->name);
    }
    return selected.text;
}

static bool changes_a_key(const duckdb_attachments *attachments, const ingot_alteration *alteration)
{
    for (size_t i = 0; i < attachments->indexes.count; i++) {
        const duckdb_index index = attachments->indexes.items[i];
        for (size_t j = 0; index.is_constraint && j < index.key.names.count; j++) {
            const char *name = index.key.names.items[j];
            if (ingot_contains(&alteration->drop, name) ||
                ingot_find_column(&alteration->retype, name) != NULL) {
                return true;
            }
        }
    }
    return false;
}

static ingot_status remake(ingot_connection *connection, const ingot_alteration *alteration,
                           const ingot_names *dropped_indexes)
{
    ingot_scope *scope = connection->scope;
    const char *copy = "temp.main.ingot_remade";
    ingot_relation *before = NULL;
    ingot_relation *after = NULL;
    duckdb_attachments attached;

    INGOT_TRY(duckdb_look_up(connection, alteration->table, &before));
    INGOT_TRY(duckdb_read_attachments(connection, before, &attached));
    if (attached.definition == NULL) {
        return ingot_fail(scope, "unknown_relation", "table \"%s\" does not exist",
                          ingot_display(scope, before));
    }
    /* The type of a key's column cannot change, so the keys of a table that has no foreign key are
     * left out of its definition and added afterwards. */
    const bool bare = attached.constraints.count == 0 && changes_a_key(&attached, alteration);
    const duckdb_attachments kept = duckdb_keep_indexes(scope, &attached, dropped_indexes, bare);
    const duckdb_elements elements = duckdb_read_definition(scope, attached.definition);
    const ingot_names generated = duckdb_generated_columns(scope, &elements);
    ingot_columns stored = {0};

    for (size_t i = 0; i < before->columns.count; i++) {
        if (!ingot_contains(&generated, before->columns.items[i]->name)) {
            INGOT_PUSH(scope, stored, before->columns.items[i]);
        }
    }
    ingot_queue(connection,
                ingot_sql(scope, "CREATE TEMPORARY TABLE %s AS SELECT %s FROM %s", copy,
                          duckdb_altered_columns(scope, &stored, alteration), before->sql));
    ingot_queue(connection, ingot_sql(scope, "DROP TABLE %s", before->sql));
    ingot_queue(connection,
                bare ? duckdb_write_definition(scope, before, &elements) : attached.definition);
    alter_columns(connection, alteration);
    ingot_queue(connection, ingot_sql(scope, "INSERT INTO %s BY NAME FROM %s", before->sql, copy));
    ingot_queue(connection, ingot_sql(scope, "DROP TABLE %s", copy));
    INGOT_TRY(duckdb_look_up(connection, before, &after));
    duckdb_restore_indexes(connection, &kept, before, after);
    duckdb_restore_comments(connection, before, after);
    return INGOT_OK;
}

ingot_status duckdb_alter(ingot_connection *connection, const ingot_alteration *alteration)
{
    const bool only_adds = alteration->drop.count == 0 && alteration->retype.count == 0;
    ingot_relation *table = NULL;
    ingot_relations views = {0};
    duckdb_attachments attached;

    INGOT_TRY(duckdb_look_up(connection, alteration->table, &table));
    INGOT_TRY(duckdb_read_attachments(connection, table, &attached));
    INGOT_TRY(duckdb_list_candidates(connection, table, &views));
    if (duckdb_session_of(connection)->has_changed_rows ||
        (attached.indexes.count > 0 && !only_adds)) {
        INGOT_TRY(remake(connection, alteration, &(ingot_names){0}));
    } else {
        alter_columns(connection, alteration);
    }
    INGOT_TRY(duckdb_check_views(connection, table, &views, alteration->dependents));
    return ingot_flush(connection);
}

static ingot_status comment_on(ingot_connection *connection, const ingot_relation *relation,
                               const ingot_fittings *changes)
{
    ingot_scope *scope = connection->scope;
    const duckdb_entry *before = NULL;

    if (changes->comment == NULL && changes->column_comments.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(duckdb_cache_get(connection, relation, &before));
    duckdb_set_comments(connection, relation, changes->comment, &changes->column_comments);
    if (before == NULL) {
        return INGOT_OK;
    }
    ingot_relation *after = INGOT_CLONE(scope, ingot_relation, before->relation);
    if (changes->comment != NULL) {
        after->comment = *changes->comment != '\0' ? changes->comment : NULL;
    }
    after->columns = duckdb_with_comments(scope, &after->columns, &changes->column_comments);
    return duckdb_cache_put(connection, after);
}

ingot_status duckdb_fit(ingot_connection *connection, const ingot_relation *relation,
                        const ingot_fittings *changes)
{
    const duckdb_session *session = duckdb_session_of(connection);

    INGOT_TRY(ingot_flush(connection));
    if (changes->create_indexes.count > 0 && session->has_changed_rows &&
        session->new_table != duckdb_hash_name(connection->scope, relation)) {
        INGOT_TRY(
            remake(connection, &(ingot_alteration){.table = relation}, &changes->drop_indexes));
    } else {
        duckdb_drop_indexes(connection, relation, &changes->drop_indexes);
    }
    for (size_t i = 0; i < changes->create_indexes.count; i++) {
        duckdb_create_index(connection, relation, changes->create_indexes.items[i]);
    }
    return comment_on(connection, relation, changes);
}

static bool share_schema(const ingot_relation *left, const ingot_relation *right)
{
    return left->schema == right->schema || duckdb_same_name(left->schema, right->schema);
}

/* DuckDB cannot move a relation to another schema, so a table's rows are copied there. */
static ingot_status move(ingot_connection *connection, const ingot_relation *from,
                         const ingot_relation *to)
{
    ingot_scope *scope = connection->scope;

    if (share_schema(from, to)) {
        /* Other workers still see an index that this transaction drops, and would see the table's
         * new name through it. */
        if (from->indexes.count > 0) {
            INGOT_TRY(remake(connection, &(ingot_alteration){.table = from}, &from->indexes));
        }
        ingot_queue(connection, ingot_sql(scope, "ALTER %s %s RENAME TO %I", duckdb_kind_word(from),
                                          from->sql, to->name));
        return INGOT_OK;
    }
    if (from->kind == INGOT_VIEW) {
        ingot_fail(scope, "not_supported", "DuckDB cannot move view \"%s\" to another schema",
                   ingot_display(scope, from));
        return ingot_hint(scope, "create the view in the schema where it is to be");
    }
    ingot_queue(connection, ingot_sql(scope, "CREATE TABLE %s AS FROM %s", to->sql, from->sql));
    duckdb_set_comments(connection, to, from->comment, &from->columns);
    return duckdb_drop(connection, from);
}

/* The index names that the host generated from a table's name. It will ask for them again for the
 * next table of that name. */
static ingot_names generated_names(ingot_scope *scope, const ingot_names *indexes)
{
    ingot_names generated = {0};
    for (size_t i = 0; i < indexes->count; i++) {
        if (fnmatch("*_" HEX HEX HEX HEX HEX HEX HEX HEX "_idx", indexes->items[i], 0) == 0) {
            INGOT_PUSH(scope, generated, indexes->items[i]);
        }
    }
    return generated;
}

ingot_status duckdb_rename(ingot_connection *connection, const ingot_relation *relation,
                           const ingot_relation *to)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *after = ingot_new_relation(scope, to->schema, to->name);
    ingot_relation *before = NULL;
    duckdb_attachments attached = {0};

    INGOT_TRY(duckdb_look_up(connection, relation, &before));
    if (before->indexes.count > 0 || !share_schema(before, to)) {
        INGOT_TRY(duckdb_read_attachments(connection, before, &attached));
    }
    const ingot_names generated = generated_names(scope, &before->indexes);
    const duckdb_attachments lost =
        duckdb_keep_indexes(scope, &attached, &generated, !share_schema(before, to));

    INGOT_TRY(move(connection, before, after));
    after->columns = before->columns;
    duckdb_restore_indexes(connection, &lost, before, after);
    return INGOT_OK;
}

ingot_status duckdb_drop(ingot_connection *connection, const ingot_relation *relation)
{
    ingot_queue(connection, ingot_sql(connection->scope, "DROP %s IF EXISTS %s",
                                      duckdb_kind_word(relation), relation->sql));
    return INGOT_OK;
}
