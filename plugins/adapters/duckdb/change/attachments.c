#include "change/attachments.h"

#include <ingot/tokens.h>

#include "catalog/catalog.h"

duckdb_attachments duckdb_keep_indexes(ingot_scope *scope, const duckdb_attachments *attachments,
                                       const ingot_names *dropped, bool with_constraints)
{
    duckdb_attachments kept = {0};
    for (size_t i = 0; i < attachments->indexes.count; i++) {
        const duckdb_index index = attachments->indexes.items[i];
        if (!ingot_contains(dropped, index.name) && (with_constraints || !index.is_constraint)) {
            INGOT_PUSH(scope, kept.indexes, index);
        }
    }
    return kept;
}

const char *duckdb_find_lost_column(ingot_scope *scope, const char *sql,
                                    const ingot_relation *before, const ingot_relation *after)
{
    for (ingot_token token = ingot_first_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = ingot_token_after(scope, token)) {
        const char *name = ingot_token_name(scope, token);
        if (name != NULL && ingot_find_column(&before->columns, name) != NULL &&
            ingot_find_column(&after->columns, name) == NULL) {
            return name;
        }
    }
    return NULL;
}

/* DuckDB cannot add a unique constraint to a table, so one comes back as a unique index. */
static void create(ingot_connection *connection, const ingot_relation *table, duckdb_index index)
{
    ingot_scope *scope = connection->scope;
    ingot_queue(connection, index.primary ? ingot_sql(scope, "ALTER TABLE %s ADD PRIMARY KEY %s",
                                                      table->sql, index.key.sql)
                                          : ingot_sql(scope, "CREATE %sINDEX %I ON %s %s",
                                                      index.unique ? "UNIQUE " : "", index.name,
                                                      table->sql, index.key.sql));
}

void duckdb_restore_indexes(ingot_connection *connection, const duckdb_attachments *attachments,
                            const ingot_relation *before, ingot_relation *after)
{
    /* The primary key is an alteration, so it must come before any index. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < attachments->indexes.count; i++) {
            const duckdb_index index = attachments->indexes.items[i];
            if (index.primary != (pass == 0)) {
                continue;
            }
            const char *lost =
                duckdb_find_lost_column(connection->scope, index.key.sql, before, after);
            if (lost == NULL) {
                create(connection, after, index);
                if (!index.primary) {
                    INGOT_PUSH(connection->scope, after->indexes, index.name);
                }
            } else {
                ingot_connection_log(connection, INGOT_LOG_WARNING,
                                     "index \"%s\" was dropped, because column \"%s\" is gone",
                                     index.name, lost);
            }
        }
    }
}

void duckdb_create_index(ingot_connection *connection, const ingot_relation *table,
                         const ingot_index *index)
{
    const duckdb_key key = {ingot_sql(connection->scope, "(%N)", &index->columns), index->columns};
    create(connection, table, (duckdb_index){index->name, key, index->unique});
}

void duckdb_drop_indexes(ingot_connection *connection, const ingot_relation *table,
                         const ingot_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const ingot_relation *index =
            ingot_new_relation(connection->scope, table->schema, names->items[i]);
        ingot_queue(connection,
                    ingot_sql(connection->scope, "DROP INDEX IF EXISTS %s", index->sql));
    }
}

static void set_comment(ingot_connection *connection, const char *kind, const char *name,
                        const char *comment)
{
    if (comment != NULL) {
        ingot_queue(connection, ingot_sql(connection->scope, "COMMENT ON %s %s IS %L", kind, name,
                                          *comment != '\0' ? comment : NULL));
    }
}

void duckdb_set_comments(ingot_connection *connection, const ingot_relation *relation,
                         const char *comment, const ingot_columns *columns)
{
    ingot_scope *scope = connection->scope;

    set_comment(connection, duckdb_kind_word(relation), relation->sql, comment);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = ingot_sql(scope, "%I.%s.%I", connection->database_name, relation->sql,
                                     columns->items[i]->name);
        set_comment(connection, "COLUMN", name, columns->items[i]->comment);
    }
}

void duckdb_restore_comments(ingot_connection *connection, const ingot_relation *before,
                             ingot_relation *after)
{
    after->comment = before->comment != NULL ? before->comment : after->comment;
    after->columns = duckdb_with_comments(connection->scope, &after->columns, &before->columns);
    duckdb_set_comments(connection, after, after->comment, &after->columns);
}
