#include "catalog/queries.h"

#include <stdlib.h>

#include "catalog/types.h"
#include "session/names.h"

enum { SCHEMA, RELATION, PART, NAME, DEFINITION, COMMENT };

static const char parts_query[] =
    "SELECT schema_name, relation_name, part, name, definition, comment FROM (\n"
    "    SELECT database_name, schema_name, table_name AS relation_name, 0 AS place,\n"
    "           'TABLE' AS part, CAST(estimated_size AS VARCHAR) AS name, sql AS definition,\n"
    "           comment\n"
    "    FROM duckdb_tables()\n"
    "    UNION ALL\n"
    "    SELECT database_name, schema_name, view_name, 0, 'VIEW', '-1', sql, comment\n"
    "    FROM duckdb_views() WHERE NOT internal\n"
    "    UNION ALL\n"
    "    SELECT database_name, schema_name, table_name, column_index,\n"
    "           if(is_nullable, 'COLUMN', 'NOT NULL COLUMN'), column_name, data_type, comment\n"
    "    FROM duckdb_columns() WHERE NOT internal AND data_type IS NOT NULL\n"
    "    UNION ALL\n"
    "    SELECT database_name, schema_name, table_name, constraint_index, constraint_type,\n"
    "           constraint_name, constraint_text, NULL\n"
    "    FROM duckdb_constraints() WHERE constraint_type NOT IN ('NOT NULL', 'CHECK')\n"
    "    UNION ALL\n"
    "    SELECT database_name, schema_name, referenced_table, constraint_index, 'REFERENCE',\n"
    "           table_name, regexp_extract(constraint_text, ' REFERENCES .*'), NULL\n"
    "    FROM duckdb_constraints() WHERE referenced_table IS NOT NULL\n"
    "    UNION ALL\n"
    "    SELECT database_name, schema_name, table_name, index_oid,\n"
    "           if(is_unique, 'UNIQUE INDEX', 'INDEX'), index_name, sql, NULL\n"
    "    FROM duckdb_indexes())\n"
    "WHERE database_name = %s%s\n"
    "ORDER BY place ASC";

/* Reads from the first bracket of a definition to the one that closes it. */
static duckdb_key read_key(ingot_scope *scope, const char *definition)
{
    duckdb_key key = {.sql = "()"};
    ingot_scanner at = ingot_scan(scope, definition);

    if (!ingot_skip_to(&at, "(")) {
        return key;
    }
    const char *start = at.token.start;
    do {
        if (ingot_token_is_name(at.token)) {
            INGOT_PUSH(scope, key.names, ingot_token_name(scope, at.token));
        }
        ingot_advance(&at);
    } while (at.depth > 0 && ingot_scanning(&at));
    key.sql = ingot_copy_bytes(scope, start, (size_t)(ingot_token_end(at.previous) - start));
    return key;
}

static void add_attachment(ingot_scope *scope, duckdb_entry *entry, const char *part,
                           const char *name, const char *definition)
{
    duckdb_attachments *attached = &entry->attached;

    if (ingot_equal(part, "FOREIGN KEY")) {
        INGOT_PUSH(scope, attached->constraints, definition);
    } else if (ingot_equal(part, "REFERENCE")) {
        INGOT_PUSH(scope, attached->constraints,
                   ingot_format(scope, "a foreign key of \"%s\"", name));
        attached->referenced_key = read_key(scope, definition);
    } else {
        const duckdb_index index = {.name = name,
                                    .key = read_key(scope, definition),
                                    .unique = !ingot_equal(part, "INDEX"),
                                    .primary = ingot_equal(part, "PRIMARY KEY"),
                                    .is_constraint = !ingot_equal(part, "INDEX") &&
                                                     !ingot_equal(part, "UNIQUE INDEX")};
        INGOT_PUSH(scope, attached->indexes, index);
        if (!index.is_constraint) {
            INGOT_PUSH(scope, entry->relation->indexes, name);
        }
    }
}

static void add_part(ingot_scope *scope, duckdb_entry *entry, const ingot_rows *rows, size_t row)
{
    ingot_relation *relation = entry->relation;
    const char *part = ingot_cell(rows, row, PART);
    const char *name = ingot_copy(scope, ingot_cell(rows, row, NAME));
    const char *definition = ingot_copy(scope, ingot_cell(rows, row, DEFINITION));
    const char *comment = ingot_copy(scope, ingot_cell(rows, row, COMMENT));

    if (ingot_equal(part, "TABLE") || ingot_equal(part, "VIEW")) {
        relation->kind = ingot_equal(part, "TABLE") ? INGOT_TABLE : INGOT_VIEW;
        relation->rows = strtoll(name, NULL, 10);
        relation->comment = comment;
        *(relation->kind == INGOT_TABLE ? &entry->attached.definition : &relation->query) =
            definition;
    } else if (ingot_equal(part, "COLUMN") || ingot_equal(part, "NOT NULL COLUMN")) {
        ingot_column *column = duckdb_new_column(scope, name, definition);
        column->not_null = !ingot_equal(part, "COLUMN");
        column->comment = comment;
        INGOT_PUSH(scope, relation->columns, column);
    } else {
        add_attachment(scope, entry, part, name, definition);
    }
}

static const char *write_query(ingot_scope *scope, const ingot_relation *only)
{
    if (only == NULL) {
        return ingot_sql(scope, parts_query, "current_database()", "");
    }
    const bool temporary = only->schema == NULL;
    return ingot_sql(
        scope, parts_query, temporary ? "'temp'" : "current_database()",
        ingot_sql(scope, " AND %s",
                  duckdb_match_relation(scope, temporary ? "main" : only->schema, only->name)));
}

ingot_status duckdb_read_catalog(ingot_connection *connection, ingot_scope *scope,
                                 const ingot_relation *only, duckdb_entries *entries)
{
    ingot_scope *scratch = connection->scope;
    ingot_map *found = ingot_new_map(scratch);
    const ingot_rows *rows = NULL;

    *entries = (duckdb_entries){0};
    INGOT_TRY(ingot_query(connection, write_query(scratch, only), &rows));
    for (size_t i = 0; i < rows->count; i++) {
        const ingot_relation named = {.schema = ingot_cell(rows, i, SCHEMA),
                                      .name = ingot_cell(rows, i, RELATION)};
        const char *key = duckdb_relation_key(scratch, &named);
        duckdb_entry *entry = ingot_map_get(scratch, found, key);
        if (entry == NULL) {
            entry = duckdb_absent_entry(scope, &named);
            ingot_map_put(scratch, found, key, entry);
            INGOT_PUSH(scope, *entries, entry);
        }
        add_part(scope, entry, rows, i);
    }
    return INGOT_OK;
}

ingot_status duckdb_read_stored_queries(ingot_connection *connection, ingot_scope *scope,
                                        int32_t kind, ingot_relations *found)
{
    const char *list =
        kind == INGOT_VIEW
            ? "SELECT schema_name, view_name, sql FROM duckdb_views()"
            : "SELECT schema_name, function_name,\n"
              "       concat('CREATE MACRO m() AS ', if(function_type = 'macro', '', 'TABLE '),\n"
              "              macro_definition)\n"
              "FROM duckdb_functions()";
    const ingot_rows *rows = NULL;

    INGOT_TRY(
        ingot_query(connection,
                    ingot_sql(connection->scope, "%s\nWHERE database_name = %L AND NOT internal",
                              list, connection->database_name),
                    &rows));
    for (size_t i = 0; i < rows->count; i++) {
        ingot_relation *stored =
            ingot_new_relation(scope, ingot_cell(rows, i, 0), ingot_cell(rows, i, 1));
        stored->kind = kind;
        stored->query = ingot_copy(scope, ingot_cell(rows, i, 2));
        INGOT_PUSH(scope, *found, stored);
    }
    return INGOT_OK;
}
