#include "catalog/types.h"

#include <ctype.h>
#include <stdlib.h>

/* A type's name taken apart: `numeric(8,3)[]` has the name "numeric", two numbers, and is a
 * list. */
typedef struct spelling {
    const char *name; /* in lower case, its words joined by single spaces */
    int64_t numbers[2];
    size_t number_count;
    bool list;
} spelling;

static spelling read_spelling(ingot_scope *scope, const char *type)
{
    spelling read = {0};
    ingot_buffer name = ingot_new_buffer(scope);
    ingot_token token = ingot_next_token(scope, type);
    for (; token.kind != INGOT_TOKEN_END && !read.list;
         token = ingot_next_token(scope, token.start + token.length)) {
        const char *text = ingot_copy_bytes(scope, token.start, token.length);
        if (token.start[0] == '[' || strcasecmp(text, "array") == 0) {
            read.list = true;
        } else if (token.kind == INGOT_TOKEN_NUMBER && read.number_count < 2) {
            const int sign = token.start > type && token.start[-1] == '-' ? -1 : 1;
            read.numbers[read.number_count++] = sign * strtoll(text, NULL, 10);
        } else if (token.kind == INGOT_TOKEN_WORD || token.kind == INGOT_TOKEN_QUOTED_NAME) {
            ingot_separate(&name, " ");
            ingot_append(&name, text);
        }
    }
    for (size_t i = 0; i < name.length; i++) {
        name.text[i] = (char)tolower((unsigned char)name.text[i]);
    }
    read.name = name.text;
    return read;
}

/* `choices` are separated, opened and closed by bars. */
static bool is_among(ingot_scope *scope, const spelling *type, const char *choices)
{
    return strstr(choices, ingot_format(scope, "|%s|", type->name)) != NULL;
}

/* For a type that has a length, returns the same type without a limit. Returns NULL for others. */
static const char *without_length(ingot_scope *scope, const spelling *type)
{
    if (is_among(scope, type,
                 "|varchar|character varying|char varying|nchar varying|national char varying|"
                 "national character varying|")) {
        return type->number_count > 0 ? "varchar" : NULL;
    }
    if (is_among(scope, type, "|char|character|nchar|national char|national character|")) {
        return "bpchar";
    }
    if (is_among(scope, type, "|bpchar|varbit|bit varying|") && type->number_count > 0) {
        return ingot_equal(type->name, "bpchar") ? "bpchar" : "varbit";
    }
    return ingot_equal(type->name, "bit") ? "varbit" : NULL;
}

bool postgres_cast_cuts(ingot_scope *scope, const char *type)
{
    const spelling read = read_spelling(scope, type);
    return without_length(scope, &read) != NULL;
}

bool postgres_is_standard_type(ingot_scope *scope, const char *type)
{
    const spelling read = read_spelling(scope, type);
    return without_length(scope, &read) != NULL ||
           is_among(scope, &read,
                    "|boolean|bool|smallint|integer|int|bigint|int2|int4|int8|real|float|float4|"
                    "float8|double precision|numeric|decimal|text|varchar|character varying|bytea|"
                    "date|time|timestamp|timestamptz|time without time zone|interval|uuid|json|"
                    "jsonb|timestamp with time zone|timestamp without time zone|");
}

const char *postgres_convert(ingot_scope *scope, const char *expression, const char *type)
{
    const spelling read = read_spelling(scope, type);
    const char *unlimited = without_length(scope, &read);
    if (unlimited == NULL) {
        return ingot_sql(scope, "CAST(%s AS %s)", expression, type);
    }
    return ingot_sql(scope, "CAST(%s AS %s%s)", expression, unlimited, read.list ? "[]" : "");
}

/* The decimal digits that an integer type needs; 0 for any other type. */
static int64_t integer_digits(const spelling *type)
{
    if (ingot_equal(type->name, "smallint")) {
        return 5;
    }
    if (ingot_equal(type->name, "integer")) {
        return 10;
    }
    return ingot_equal(type->name, "bigint") ? 19 : 0;
}

static int64_t greater(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static spelling as_numeric(const spelling *type)
{
    const int64_t digits = integer_digits(type);
    return digits == 0 ? *type : (spelling){"numeric", {digits, 0}, 2, type->list};
}

static bool holds_numeric(const spelling *wide, const spelling *narrow)
{
    return wide->number_count == 0 ||
           (narrow->number_count > 0 && wide->numbers[1] >= narrow->numbers[1] &&
            wide->numbers[0] - wide->numbers[1] >= narrow->numbers[0] - narrow->numbers[1]);
}

/* Whether every value of `narrow` is one of `wide`. Both are spelled as the server does. */
static bool holds(ingot_scope *scope, const spelling *wide, const spelling *narrow)
{
    const int64_t digits = integer_digits(narrow);
    const bool long_enough = wide->number_count == 0 ||
                             (narrow->number_count > 0 && wide->numbers[0] >= narrow->numbers[0]);

    if (integer_digits(wide) > 0) {
        return digits > 0 && digits <= integer_digits(wide);
    }
    if (ingot_equal(wide->name, "numeric")) {
        const spelling decimal = as_numeric(narrow);
        return ingot_equal(decimal.name, "numeric") && holds_numeric(wide, &decimal);
    }
    if (ingot_equal(wide->name, "real")) {
        return is_among(scope, narrow, "|real|smallint|");
    }
    if (ingot_equal(wide->name, "double precision")) {
        return is_among(scope, narrow, "|double precision|real|smallint|integer|");
    }
    if (is_among(scope, wide, "|text|character varying|")) {
        return long_enough &&
               is_among(scope, narrow, "|text|character varying|character|bpchar|name|");
    }
    if (is_among(scope, wide, "|timestamp without time zone|timestamp with time zone|") &&
        ingot_equal(narrow->name, "date")) {
        return true;
    }
    return long_enough && ingot_equal(wide->name, narrow->name) &&
           is_among(scope, wide,
                    "|character|bit varying|time without time zone|time with time zone|interval|"
                    "timestamp without time zone|timestamp with time zone|");
}

/* Returns a third type that holds the values of both, or NULL if there is none. */
static const char *common_type(ingot_scope *scope, const spelling *left, const spelling *right)
{
    enum { GREATEST_PRECISION = 1000 };
    const spelling first = as_numeric(left);
    const spelling second = as_numeric(right);
    if (ingot_equal(first.name, "numeric") && ingot_equal(second.name, "numeric")) {
        const int64_t scale = greater(first.numbers[1], second.numbers[1]);
        const int64_t precision = scale + greater(first.numbers[0] - first.numbers[1],
                                                  second.numbers[0] - second.numbers[1]);
        return precision > GREATEST_PRECISION
                   ? "numeric"
                   : ingot_sql(scope, "numeric(%D,%D)", precision, scale);
    }
    static const spelling widest[] = {{"double precision"}, {"text"}};
    for (size_t i = 0; i < INGOT_COUNT(widest); i++) {
        if (holds(scope, &widest[i], left) && holds(scope, &widest[i], right)) {
            return widest[i].name;
        }
    }
    return NULL;
}

const char *postgres_widen(ingot_scope *scope, const ingot_column *present,
                           const ingot_column *incoming)
{
    if (ingot_equal(present->type, incoming->type) ||
        ingot_equal(ingot_base_type(present), ingot_base_type(incoming))) {
        return present->type;
    }
    const spelling old = read_spelling(scope, ingot_base_type(present));
    const spelling new = read_spelling(scope, ingot_base_type(incoming));
    if (old.list != new.list) {
        return NULL;
    }
    if (holds(scope, &old, &new)) {
        return present->type;
    }
    if (holds(scope, &new, &old)) {
        return ingot_base_type(incoming);
    }
    const char *common = common_type(scope, &old, &new);
    return common != NULL && old.list ? ingot_format(scope, "%s[]", common) : common;
}

const char *postgres_equality_of(const ingot_relation *table, const char *column)
{
    const ingot_column *found = ingot_find_column(&table->columns, column);
    return found != NULL ? ingot_equality(found) : "=";
}

/* Arrays treat NULL elements as equal and can be hashed, which IS NOT DISTINCT FROM cannot. They
 * compare only within one type, and wrapping a NULL list gives an empty one. */
const char *postgres_match_nulls(ingot_scope *scope, const ingot_column *column, const char *left,
                                 const char *right)
{
    const char *type = column->lacks_equality ? "text" : ingot_base_type(column);
    if (type != NULL) {
        left = postgres_convert(scope, left, type);
        right = postgres_convert(scope, right, type);
    }
    if (column->family == INGOT_FAMILY_LIST && !column->lacks_equality) {
        return ingot_sql(scope, "(ARRAY[%s] = ARRAY[%s] AND (%s IS NULL) = (%s IS NULL))", left,
                         right, left, right);
    }
    return ingot_sql(scope, "ARRAY[%s] = ARRAY[%s]", left, right);
}

/* Whether equal values of the column's type, or equal elements of its lists, are identical. */
static bool has_exact_equality(const ingot_column *column)
{
    switch (ingot_scalar_family(column)) {
    case INGOT_FAMILY_DECIMAL:
        return strchr(ingot_base_type(column), '(') != NULL;
    case INGOT_FAMILY_FLOAT:
    case INGOT_FAMILY_INTERVAL:
    case INGOT_FAMILY_JSON:
    case INGOT_FAMILY_OTHER:
    case INGOT_FAMILY_TEXT:
        return false;
    default:
        return true;
    }
}

/* Whether the values hold floats inside them, as a list of floats or a point does. */
static bool holds_floats(ingot_scope *scope, const ingot_column *column)
{
    if (column->family == INGOT_FAMILY_LIST && column->element_family == INGOT_FAMILY_FLOAT) {
        return true;
    }
    const char *type = ingot_base_type(column);
    const spelling read = read_spelling(scope, type != NULL ? type : "");
    return is_among(scope, &read, "|point|line|lseg|box|path|polygon|circle|");
}

/* A value's text would serve for any type. The common types have a cheaper way, which is also
 * immutable, as a cluster needs the conditions of a MERGE to be. */
ingot_names postgres_distinguish(ingot_scope *scope, const ingot_column *column, const char *value)
{
    ingot_names parts = {0};
    if (has_exact_equality(column)) {
        INGOT_PUSH(scope, parts, value);
    } else if (column->family == INGOT_FAMILY_DECIMAL) {
        INGOT_PUSH(scope, parts, value);
        INGOT_PUSH(scope, parts, ingot_sql(scope, "scale(%s)", value));
    } else if (column->family == INGOT_FAMILY_FLOAT) {
        INGOT_PUSH(scope, parts, value);
        INGOT_PUSH(scope, parts,
                   ingot_sql(scope, "CASE WHEN %s = 0 THEN float8send(%s) END", value, value));
    } else if (column->family == INGOT_FAMILY_INTERVAL) {
        INGOT_PUSH(scope, parts, ingot_sql(scope, "interval_send(%s)", value));
    } else if (holds_floats(scope, column)) {
        /* Their text has only as many digits as extra_float_digits allows. */
        INGOT_PUSH(scope, parts,
                   ingot_sql(scope, "CASE WHEN %s IS NOT NULL THEN record_send(ROW(%s)) END", value,
                             value));
    } else {
        INGOT_PUSH(scope, parts, ingot_sql(scope, "(CAST(%s AS text) COLLATE \"C\")", value));
    }
    return parts;
}
