#include "fittings.h"

#include "catalog.h"
#include "tokens.h"

/* From the first bracket of a definition to the one that closes it. */
static const char *first_brackets(ingot_scope *scope, const char *sql)
{
    const char *start = NULL;
    int depth = 0;

    for (ingot_token token = duckdb_first_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = duckdb_token_after(scope, token)) {
        if (duckdb_token_in(token, "(") && depth++ == 0) {
            start = token.start;
        } else if (duckdb_token_in(token, ")") && start != NULL && --depth == 0) {
            return ingot_copy_bytes(scope, start, (size_t)(token.start + 1 - start));
        }
    }
    return "()";
}

static void read_attachment(ingot_scope *scope, const ingot_rows *rows, size_t row,
                            duckdb_attachments *attachments)
{
    const char *kind = ingot_cell(rows, row, 0);
    const char *name = ingot_cell(rows, row, 1);
    const char *sql = ingot_cell(rows, row, 2);

    if (ingot_equal(kind, "TABLE")) {
        attachments->definition = sql;
    } else if (ingot_equal(kind, "CHECK") || ingot_equal(kind, "FOREIGN KEY")) {
        INGOT_PUSH(scope, attachments->constraints, sql);
    } else if (ingot_equal(kind, "REFERENCE")) {
        INGOT_PUSH(scope, attachments->constraints,
                   ingot_format(scope, "a foreign key of \"%s\"", name));
        attachments->referenced_key = sql;
    } else {
        INGOT_PUSH(scope, attachments->indexes,
                   (duckdb_index){name, first_brackets(scope, sql), !ingot_equal(kind, "INDEX"),
                                  ingot_equal(kind, "PRIMARY KEY"), strstr(kind, "INDEX") == NULL});
    }
}

ingot_status duckdb_read_attachments(ingot_connection *connection, const ingot_relation *table,
                                     duckdb_attachments *attachments)
{
    ingot_scope *scope = connection->scope;
    const char *own = duckdb_catalog_filter(scope, table, "table_name");
    const ingot_rows *rows = NULL;

    *attachments = (duckdb_attachments){0};
    if (table->kind != INGOT_TABLE) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope,
                  "SELECT 'TABLE', table_name, sql FROM duckdb_tables() WHERE %s\n"
                  "UNION ALL SELECT constraint_type, constraint_name, constraint_text\n"
                  "    FROM duckdb_constraints() WHERE %s AND constraint_type <> 'NOT NULL'\n"
                  "UNION ALL SELECT 'REFERENCE', table_name,\n"
                  "        regexp_extract(constraint_text, ' REFERENCES .*')\n"
                  "    FROM duckdb_constraints() WHERE %s\n"
                  "UNION ALL SELECT if(is_unique, 'UNIQUE INDEX', 'INDEX'), index_name, sql\n"
                  "    FROM duckdb_indexes() WHERE %s",
                  own, own, duckdb_catalog_filter(scope, table, "referenced_table"), own),
        &rows));
    for (size_t i = 0; i < rows->count; i++) {
        read_attachment(scope, rows, i, attachments);
    }
    if (attachments->referenced_key != NULL) {
        attachments->referenced_key = first_brackets(scope, attachments->referenced_key);
    }
    return INGOT_OK;
}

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

static const char *find_lost_column(ingot_scope *scope, const char *keys,
                                    const ingot_relation *before, const ingot_relation *after)
{
    for (ingot_token token = duckdb_first_token(scope, keys); token.kind != INGOT_TOKEN_END;
         token = duckdb_token_after(scope, token)) {
        const char *name = duckdb_token_name(scope, token);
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
    ingot_queue(connection,
                index.primary
                    ? ingot_sql(scope, "ALTER TABLE %s ADD PRIMARY KEY %s", table->sql, index.keys)
                    : ingot_sql(scope, "CREATE %sINDEX %I ON %s %s", index.unique ? "UNIQUE " : "",
                                index.name, table->sql, index.keys));
}

void duckdb_restore_indexes(ingot_connection *connection, const duckdb_attachments *attachments,
                            const ingot_relation *before, const ingot_relation *after)
{
    /* The primary key is an alteration, so it must come before any index. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < attachments->indexes.count; i++) {
            const duckdb_index index = attachments->indexes.items[i];
            if (index.primary != (pass == 0)) {
                continue;
            }
            const char *lost = find_lost_column(connection->scope, index.keys, before, after);
            if (lost == NULL) {
                create(connection, after, index);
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
    const char *keys = ingot_sql(connection->scope, "(%N)", &index->columns);
    create(connection, table, (duckdb_index){index->name, keys, index->unique});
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

ingot_status duckdb_restore_comments(ingot_connection *connection, const ingot_relation *before,
                                     int32_t kind)
{
    ingot_scope *scope = connection->scope;
    ingot_relation *after = ingot_new_relation(scope, before->schema, before->name);
    ingot_columns commented = {0};

    for (size_t i = 0; i < before->columns.count; i++) {
        const ingot_column *column = before->columns.items[i];
        if (column->comment != NULL && after->columns.count == 0) {
            INGOT_TRY(duckdb_describe(connection, ingot_sql(scope, "FROM %s", after->sql),
                                      &after->columns));
        }
        if (column->comment != NULL && ingot_find_column(&after->columns, column->name) != NULL) {
            INGOT_PUSH(scope, commented, column);
        }
    }
    after->kind = kind;
    duckdb_set_comments(connection, after, before->comment, &commented);
    return INGOT_OK;
}
