#include "wire/builtin_types.h"

static const struct {
    Oid type;
    Oid array;
    int32_t family;
} built_in[] = {
    {POSTGRES_BOOL, 1000, INGOT_FAMILY_BOOLEAN},
    {POSTGRES_BYTEA, 1001, INGOT_FAMILY_BYTES},
    {POSTGRES_CHAR, 1002, INGOT_FAMILY_TEXT},
    {POSTGRES_NAME, 1003, INGOT_FAMILY_TEXT},
    {POSTGRES_INT8, 1016, INGOT_FAMILY_INTEGER},
    {POSTGRES_INT2, 1005, INGOT_FAMILY_INTEGER},
    {POSTGRES_INT4, 1007, INGOT_FAMILY_INTEGER},
    {POSTGRES_TEXT, 1009, INGOT_FAMILY_TEXT},
    {POSTGRES_JSON, 199, INGOT_FAMILY_JSON},
    {POSTGRES_FLOAT4, 1021, INGOT_FAMILY_FLOAT},
    {POSTGRES_FLOAT8, 1022, INGOT_FAMILY_FLOAT},
    {POSTGRES_BPCHAR, 1014, INGOT_FAMILY_TEXT},
    {POSTGRES_VARCHAR, 1015, INGOT_FAMILY_TEXT},
    {POSTGRES_DATE, 1182, INGOT_FAMILY_DATE},
    {POSTGRES_TIME, 1183, INGOT_FAMILY_TIME},
    {POSTGRES_TIMESTAMP, 1115, INGOT_FAMILY_TIMESTAMP},
    {POSTGRES_TIMESTAMPTZ, 1185, INGOT_FAMILY_TIMESTAMP_TZ},
    {POSTGRES_INTERVAL, 1187, INGOT_FAMILY_INTERVAL},
    {POSTGRES_NUMERIC, 1231, INGOT_FAMILY_DECIMAL},
    {POSTGRES_UUID, 2951, INGOT_FAMILY_UUID},
    {POSTGRES_JSONB, 3807, INGOT_FAMILY_JSON},
};

Oid postgres_element_type(Oid type)
{
    for (size_t i = 0; i < INGOT_COUNT(built_in); i++) {
        if (built_in[i].array == type) {
            return built_in[i].type;
        }
    }
    return 0;
}

static int32_t family_of(Oid type)
{
    for (size_t i = 0; i < INGOT_COUNT(built_in); i++) {
        if (built_in[i].type == type) {
            return built_in[i].family;
        }
    }
    return INGOT_FAMILY_OTHER;
}

void postgres_set_family(ingot_column *column, Oid type)
{
    const Oid element = postgres_element_type(type);
    column->family = element != 0 ? INGOT_FAMILY_LIST : family_of(type);
    column->element_family = family_of(element);
    column->lacks_equality =
        column->family == INGOT_FAMILY_OTHER || type == POSTGRES_JSON || element == POSTGRES_JSON;
}
