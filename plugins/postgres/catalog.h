/* Inspection: what the host may want to know of a relation, read through indexes alone. */
#ifndef POSTGRES_CATALOG_H
#define POSTGRES_CATALOG_H

#include "citus.h"

/* SQL for the identifier of the relation in schema $1 (NULL: the temporary one) named $2. Unlike
 * to_regclass it needs no right to use the schema. */
#define POSTGRES_RELATION_OID                                                                      \
    "(SELECT oid FROM pg_class\n"                                                                  \
    " WHERE relname = $2::name\n"                                                                  \
    "   AND relnamespace = CASE WHEN $1::text IS NULL THEN pg_my_temp_schema()\n"                  \
    "                           ELSE to_regnamespace(quote_ident($1)) END)"

/* SQL for the storage options of the pg_class row `c`, as WITH takes them; NULL for none. */
#define POSTGRES_OPTIONS(c)                                                                        \
    "(SELECT string_agg(format('%s = %L', option_name, option_value), ', ')\n"                     \
    " FROM pg_options_to_table(" c ".reloptions))"

/* SQL for whether a view or another rule reads the pg_class row `c`. */
#define POSTGRES_HAS_READERS(c)                                                                    \
    "(SELECT true FROM pg_depend\n"                                                                \
    " WHERE refclassid = 'pg_class'::regclass AND refobjid = " c ".oid\n"                          \
    "   AND classid::bigint = 'pg_rewrite'::regclass::bigint LIMIT 1)"

/* SQL for the three cells that postgres_read_type reads, given a pg_type row and a modifier. */
#define POSTGRES_TYPE_CELLS(t, modifier)                                                           \
    "format_type(" t ".oid, " modifier "),\n"                                                      \
    "CASE " t ".typtype WHEN 'd' THEN " t ".typbasetype ELSE " t ".oid END, " t ".typcategory"

/* The `adapter_data` of an inspected relation that exists. */
typedef struct postgres_details {
    bool unlogged;
    bool has_readers;
    const char *storage; /* the clauses of CREATE TABLE that store another table like this one */
    INGOT_LIST(ingot_names) index_keys; /* the columns of each whole B-tree index, in order */
    postgres_distribution distribution;
} postgres_details;

/* An inspection on its way to the server. */
typedef struct postgres_inspection {
    ingot_relation *relation;
    const ingot_rows *summary;
    const ingot_rows *columns;
    const ingot_rows *grants;
    const ingot_rows *indexes;
    const ingot_rows *distribution;
} postgres_inspection;

postgres_inspection postgres_queue_inspection(ingot_connection *connection,
                                              ingot_relation *relation);
/* Fills the relation, after a successful flush. */
void postgres_read_inspection(ingot_scope *scope, const postgres_inspection *inspection);

/* The columns alone, likewise. */
const ingot_rows *postgres_queue_columns(ingot_connection *connection,
                                         const ingot_relation *relation);
ingot_columns postgres_read_columns(ingot_scope *scope, const ingot_rows *rows);

/* Sets the column's type and family from POSTGRES_TYPE_CELLS, which start at cell `first`. */
void postgres_read_type(ingot_column *column, const ingot_rows *rows, size_t row, size_t first);

/* The kind that a pg_class.relkind stands for. */
int32_t postgres_kind(const char *relkind);

/* What DDL calls a relation of this kind. */
const char *postgres_keyword(int32_t kind);

ingot_status postgres_inspect(ingot_connection *connection, const ingot_relations *relations);
ingot_status postgres_resolve(ingot_connection *connection, const char *sql,
                              ingot_relation **relation);

#endif
