/* The identifiers of the built-in types, and the family of each. */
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

/* Every object that is compiled into the server has a lower identifier. */
enum { POSTGRES_FIRST_INSTALLED_OID = 10000 };
