/* Types: their families, how one widens to another, and how values convert and compare. */
#pragma once

#include "wire/session.h"

/* The built-in types, whose identifiers never change. */
enum {
    POSTGRES_BOOL = 16,
    POSTGRES_BYTEA = 17,
    POSTGRES_CHAR = 18,
    POSTGRES_NAME = 19,
    POSTGRES_INT8 = 20,
    POSTGRES_INT2 = 21,
    POSTGRES_INT4 = 23,
    POSTGRES_TEXT = 25,
    POSTGRES_JSON = 114,
    POSTGRES_FLOAT4 = 700,
    POSTGRES_FLOAT8 = 701,
    POSTGRES_BPCHAR = 1042,
    POSTGRES_VARCHAR = 1043,
    POSTGRES_DATE = 1082,
    POSTGRES_TIME = 1083,
    POSTGRES_TIMESTAMP = 1114,
    POSTGRES_TIMESTAMPTZ = 1184,
    POSTGRES_INTERVAL = 1186,
    POSTGRES_NUMERIC = 1700,
    POSTGRES_UUID = 2950,
    POSTGRES_JSONB = 3802,
};

/* The element type of an array of one of the types above; otherwise 0. */
Oid postgres_element_type(Oid type);

/* Sets `family`, `element_family` and `lacks_equality`. A type not listed above is
 * INGOT_FAMILY_OTHER. */
void postgres_set_family(ingot_column *column, Oid type);

/* Whether the type is one of SQL's own, and so no domain that may hide a length. */
bool postgres_is_standard_type(ingot_scope *scope, const char *type);

/* Whether an explicit cast to the type would cut a longer value in silence. */
bool postgres_cast_cuts(ingot_scope *scope, const char *type);

/* `expression` converted for storing in a column of `type`. A cast would cut text to the type's
 * length, so this leaves the length to the assignment, which raises an error instead. */
const char *postgres_convert(ingot_scope *scope, const char *expression, const char *type);

/* The equality of a column of the inspected table. */
const char *postgres_equality_of(const ingot_relation *table, const char *column);

const char *postgres_widen(ingot_scope *scope, const ingot_column *present,
                           const ingot_column *incoming);
const char *postgres_match_nulls(ingot_scope *scope, const ingot_column *column, const char *left,
                                 const char *right);
ingot_names postgres_distinguish(ingot_scope *scope, const ingot_column *column, const char *value);
