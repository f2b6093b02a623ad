/* What all queries of the system catalog share: fragments of SQL, and the reading of columns, types
 * and kinds. */
#pragma once

#include "wire/session.h"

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

/*
 * SQL for the cells that postgres_read_type reads, given a pg_type row and a modifier. A type that
 * is not built in is followed through its domains and arrays to the type at the bottom. A type's
 * own equality is that of its default B-tree operator class, whose strategy 3 means "equal".
 */
#define POSTGRES_TYPE_CELLS(t, modifier)                                                           \
    "format_type(" t ".oid, " modifier "), " t ".oid, " t ".typcategory,\n"                        \
    "CASE WHEN " t ".oid >= 10000 THEN (\n"                                                        \
    "    WITH RECURSIVE layer (type, modifier, lists, depth) AS (\n"                               \
    "        SELECT " t ".oid, " modifier ", 0, 0\n"                                               \
    "        UNION ALL\n"                                                                          \
    "        SELECT CASE WHEN is_domain THEN typbasetype ELSE typelem END,\n"                      \
    "               CASE WHEN is_domain THEN typtypmod ELSE modifier END,\n"                       \
    "               lists + (NOT is_domain)::integer, depth + 1\n"                                 \
    "        FROM layer, LATERAL (SELECT *, typtype = 'd' AS is_domain FROM pg_type\n"             \
    "                             WHERE oid = layer.type OFFSET 0) AS above\n"                     \
    "        WHERE is_domain OR (type >= 10000 AND typelem <> 0 AND typcategory = 'A'))\n"         \
    "    SELECT json_build_object(\n"                                                              \
    "        'oid', base::bigint, 'type', format_type(base, modifier),\n"                          \
    "        'lists', lists, 'category', typcategory, 'equality', (\n"                             \
    "            SELECT (SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)\n"  \
    "                    FROM pg_operator WHERE oid = amopopr)\n"                                  \
    "            FROM pg_opclass JOIN pg_amop ON amopfamily = opcfamily\n"                         \
    "            WHERE opcmethod = 403 AND opcdefault AND opcintype = type AND type >= 10000\n"    \
    "              AND amoplefttype = type AND amoprighttype = type AND amopstrategy = 3))\n"      \
    "    FROM (SELECT * FROM layer ORDER BY depth DESC LIMIT 1) AS bottom,\n"                      \
    "         LATERAL (SELECT typcategory,\n"                                                      \
    "                         CASE WHEN lists = 0 THEN oid\n"                                      \
    "                              WHEN lists = 1 AND typarray <> 0 THEN typarray\n"               \
    "                              ELSE " t ".oid END AS base\n"                                   \
    "                  FROM pg_type WHERE oid = bottom.type OFFSET 0) AS beneath) END"

/* Where a table's rows are stored in a cluster. All zeros describes an ordinary table. */
typedef struct postgres_distribution {
    bool replicated;    /* a reference table */
    const char *column; /* of a distributed table */
    const char *group;  /* of one that exists: its co-location group */
    const char *beside; /* of one to be made: the table to co-locate it with, as SQL, or NULL */
} postgres_distribution;

/* The `adapter_data` of an inspected relation that exists. */
typedef struct postgres_details {
    bool unlogged;
    bool has_readers;
    const char *storage; /* the clauses of CREATE TABLE that store another table like this one */
    INGOT_LIST(ingot_names) index_keys; /* the columns of each whole B-tree index, in order */
    postgres_distribution distribution;
} postgres_details;

/* The first queues a query for the relation's columns. The second reads its rows after a flush. */
const ingot_rows *postgres_queue_columns(ingot_connection *connection,
                                         const ingot_relation *relation);
ingot_columns postgres_read_columns(ingot_scope *scope, const ingot_rows *rows);

/* Sets all that the column's type implies from POSTGRES_TYPE_CELLS, which start at cell `first`.
 * Returns the identifier of its base type. */
Oid postgres_read_type(ingot_scope *scope, ingot_column *column, const ingot_rows *rows, size_t row,
                       size_t first);

/* The kind that a pg_class.relkind stands for. */
int32_t postgres_kind(const char *relkind);

/* What DDL calls a relation of this kind. */
const char *postgres_keyword(int32_t kind);

/* SQL for a role's name in a GRANT, given its identifier. */
#define POSTGRES_GRANTEE(oid)                                                                      \
    "CASE " oid " WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(" oid ")) END"
