/*
 * The rules in a table's definition: NOT NULL, defaults, checks and generated columns.
 *
 * DuckDB can add the first two to a table. The others it takes only in CREATE TABLE.
 */
#pragma once

#include "catalog/queries.h"

/* A column, or a constraint that stands by itself. */
typedef struct duckdb_element {
    const char *name; /* NULL for a constraint */
    const char *text; /* without PRIMARY KEY and UNIQUE; empty if it is no more than that */
    const char *default_value;
    const char *formula; /* of a check or a generated column, in brackets */
} duckdb_element;

typedef INGOT_LIST(duckdb_element) duckdb_elements;

/* `definition` is CREATE TABLE as DuckDB writes it, or NULL for no elements. */
duckdb_elements duckdb_read_definition(ingot_scope *scope, const char *definition);

/* Whether a column of the table that they define is NOT NULL or has a default. */
bool duckdb_has_column_rules(const duckdb_elements *elements, const ingot_relation *table);
bool duckdb_has_formulas(const duckdb_elements *elements);
ingot_names duckdb_generated_columns(ingot_scope *scope, const duckdb_elements *elements);

/* CREATE TABLE for the elements, which therefore has no keys. */
const char *duckdb_write_definition(ingot_scope *scope, const ingot_relation *table,
                                    const duckdb_elements *elements);

/* The elements of `fresh`, which defines `after`, and the checks and generated columns of `old`,
 * which defines `before`. One whose column is gone is left out, with a warning. */
duckdb_elements duckdb_carry_formulas(ingot_connection *connection, const duckdb_elements *old,
                                      const ingot_relation *before, const duckdb_elements *fresh,
                                      const ingot_relation *after);

/* Gives the columns of `after`, which has no index yet, the NOT NULL and the defaults of their
 * namesakes in `before`. */
void duckdb_restore_column_rules(ingot_connection *connection, const duckdb_elements *old,
                                 const ingot_relation *before, const ingot_relation *after);
