#include "catalog/types.h"

#include <ingot/tokens.h>

#include <ctype.h>
#include <stdlib.h>

#include "arrow/field.h"

enum { FLOAT_BITS = 24, DOUBLE_BITS = 53 };

/* Within a family, narrower types come first. */
static const duckdb_type known[] = {
    {"BOOLEAN", INGOT_FAMILY_BOOLEAN},
    {"TINYINT", INGOT_FAMILY_INTEGER, .bits = 7},
    {"UTINYINT", INGOT_FAMILY_INTEGER, .bits = 8, .is_unsigned = true},
    {"SMALLINT", INGOT_FAMILY_INTEGER, .bits = 15},
    {"USMALLINT", INGOT_FAMILY_INTEGER, .bits = 16, .is_unsigned = true},
    {"INTEGER", INGOT_FAMILY_INTEGER, .bits = 31},
    {"UINTEGER", INGOT_FAMILY_INTEGER, .bits = 32, .is_unsigned = true},
    {"BIGINT", INGOT_FAMILY_INTEGER, .bits = 63},
    {"UBIGINT", INGOT_FAMILY_INTEGER, .bits = 64, .is_unsigned = true},
    {"HUGEINT", INGOT_FAMILY_INTEGER, .bits = 127},
    {"UHUGEINT", INGOT_FAMILY_INTEGER, .bits = 128, .is_unsigned = true},
    {"FLOAT", INGOT_FAMILY_FLOAT, .bits = FLOAT_BITS},
    {"DOUBLE", INGOT_FAMILY_FLOAT, .bits = DOUBLE_BITS},
    {"DECIMAL", INGOT_FAMILY_DECIMAL},
    {"VARCHAR", INGOT_FAMILY_TEXT},
    {"BLOB", INGOT_FAMILY_BYTES},
    {"DATE", INGOT_FAMILY_DATE},
    {"TIME", INGOT_FAMILY_TIME},
    {"TIME_NS", INGOT_FAMILY_TIME},
    {"TIMESTAMP_S", INGOT_FAMILY_TIMESTAMP},
    {"TIMESTAMP_MS", INGOT_FAMILY_TIMESTAMP},
    {"TIMESTAMP", INGOT_FAMILY_TIMESTAMP},
    {"TIMESTAMP_NS", INGOT_FAMILY_TIMESTAMP},
    {"TIMESTAMP WITH TIME ZONE", INGOT_FAMILY_TIMESTAMP_TZ},
    {"INTERVAL", INGOT_FAMILY_INTERVAL},
    {"UUID", INGOT_FAMILY_UUID},
    {"JSON", INGOT_FAMILY_JSON},
};

static const char *const aliases[][2] = {
    {"INT1", "TINYINT"},         {"INT2", "SMALLINT"},
    {"INT16", "SMALLINT"},       {"SHORT", "SMALLINT"},
    {"INT", "INTEGER"},          {"INT4", "INTEGER"},
    {"INT32", "INTEGER"},        {"SIGNED", "INTEGER"},
    {"INT8", "BIGINT"},          {"INT64", "BIGINT"},
    {"LONG", "BIGINT"},          {"INT128", "HUGEINT"},
    {"NUMERIC", "DECIMAL"},      {"DEC", "DECIMAL"},
    {"CHAR", "VARCHAR"},         {"CHARACTER", "VARCHAR"},
    {"BPCHAR", "VARCHAR"},       {"NVARCHAR", "VARCHAR"},
    {"CHAR VARYING", "VARCHAR"}, {"TEXT", "VARCHAR"},
    {"STRING", "VARCHAR"},       {"CHARACTER VARYING", "VARCHAR"},
};

static duckdb_type find_base(char *name)
{
    const char *base = name;
    for (; *name != '\0'; name++) {
        *name = (char)toupper((uint8_t)*name);
    }
    for (size_t i = 0; i < INGOT_COUNT(aliases); i++) {
        base = ingot_equal(base, aliases[i][0]) ? aliases[i][1] : base;
    }
    for (size_t i = 0; i < INGOT_COUNT(known); i++) {
        if (ingot_equal(base, known[i].base)) {
            return known[i];
        }
    }
    return (duckdb_type){base, INGOT_FAMILY_OTHER};
}

duckdb_type duckdb_read_type(ingot_scope *scope, const char *spelling)
{
    ingot_buffer words = ingot_new_buffer(scope);
    ingot_token token = ingot_first_token(scope, spelling);
    int32_t brackets = 0;

    for (; token.kind == INGOT_TOKEN_WORD; token = ingot_token_after(scope, token)) {
        ingot_separate(&words, " ");
        ingot_append_bytes(&words, token.start, token.length);
    }
    duckdb_type type = find_base(words.text);
    for (; token.kind != INGOT_TOKEN_END; token = ingot_token_after(scope, token)) {
        brackets += ingot_token_in(token, "(") - ingot_token_in(token, ")");
        type.depth += brackets == 0 && ingot_token_in(token, "[");
        if (brackets == 1 && token.kind == INGOT_TOKEN_NUMBER) {
            *(type.size == 0 ? &type.size : &type.scale) = (int32_t)strtol(token.start, NULL, 10);
        }
    }
    return type;
}

ingot_column *duckdb_new_column(ingot_scope *scope, const char *name, const char *type)
{
    const duckdb_type parts = duckdb_read_type(scope, type);
    return INGOT_MAKE(scope, ingot_column, .name = name, .type = type,
                      .family = parts.depth > 0 ? INGOT_FAMILY_LIST : parts.family,
                      .element_family = parts.depth > 0 ? parts.family : INGOT_FAMILY_OTHER);
}

static const ingot_column *read_member(ingot_scope *scope, ingot_token *token, bool named)
{
    const char *name = named ? ingot_token_name(scope, *token) : NULL;
    *token = named ? ingot_token_after(scope, *token) : *token;
    const char *start = token->start;
    for (int32_t brackets = 0;
         token->kind != INGOT_TOKEN_END && (brackets > 0 || !ingot_token_in(*token, ", )"));
         *token = ingot_token_after(scope, *token)) {
        brackets += ingot_token_in(*token, "(") - ingot_token_in(*token, ")");
    }
    return duckdb_new_column(scope, name,
                             ingot_copy_bytes(scope, start, (size_t)(token->start - start)));
}

duckdb_nesting duckdb_read_members(ingot_scope *scope, const char *type, ingot_columns *members)
{
    *members = (ingot_columns){0};
    if (*type != '\0' && type[strlen(type) - 1] == ']') {
        const char *element = ingot_copy_bytes(scope, type, (size_t)(strrchr(type, '[') - type));
        INGOT_PUSH(scope, *members, duckdb_new_column(scope, NULL, element));
        return DUCKDB_LIST;
    }
    ingot_token token = ingot_first_token(scope, type);
    const bool is_struct = ingot_token_in(token, "struct");
    if (!is_struct && !ingot_token_in(token, "map")) {
        return DUCKDB_SCALAR;
    }
    for (token = ingot_token_after(scope, token); ingot_token_in(token, "( ,");) {
        token = ingot_token_after(scope, token);
        const ingot_column *member = read_member(scope, &token, is_struct);
        INGOT_PUSH(scope, *members, member);
    }
    return is_struct ? DUCKDB_STRUCT : DUCKDB_MAP;
}

/* Widening */

static int32_t greater(int32_t left, int32_t right)
{
    return left > right ? left : right;
}

/* The decimal digits before the point that a type's values may have. */
static int32_t whole_digits(duckdb_type type)
{
    return type.family == INGOT_FAMILY_DECIMAL ? type.size - type.scale
                                               : type.bits * 30103 / 100000 + 1;
}

static bool is_exact(duckdb_type type)
{
    return type.family == INGOT_FAMILY_INTEGER || type.family == INGOT_FAMILY_DECIMAL;
}

static bool holds(duckdb_type wide, duckdb_type narrow)
{
    switch (wide.family) {
    case INGOT_FAMILY_INTEGER:
        return narrow.family == wide.family && wide.bits >= narrow.bits &&
               (narrow.is_unsigned || !wide.is_unsigned);
    case INGOT_FAMILY_FLOAT:
        return narrow.bits > 0 && wide.bits >= narrow.bits;
    case INGOT_FAMILY_DECIMAL:
        return is_exact(narrow) && wide.scale >= narrow.scale &&
               whole_digits(wide) >= whole_digits(narrow);
    case INGOT_FAMILY_TIMESTAMP:
        return ingot_equal(wide.base, "TIMESTAMP") && !ingot_equal(narrow.base, "TIMESTAMP_NS") &&
               (narrow.family == wide.family || narrow.family == INGOT_FAMILY_DATE);
    case INGOT_FAMILY_TEXT:
        return narrow.family == wide.family || ingot_equal(narrow.base, "ENUM");
    default:
        return false;
    }
}

static const char *find_wider(ingot_scope *scope, duckdb_type left, duckdb_type right)
{
    if (is_exact(left) && is_exact(right) &&
        (left.family == INGOT_FAMILY_DECIMAL || right.family == INGOT_FAMILY_DECIMAL)) {
        const int32_t scale = greater(left.scale, right.scale);
        const int32_t digits = greater(whole_digits(left), whole_digits(right)) + scale;
        return digits <= ARROW_MOST_DIGITS ? ingot_format(scope, "DECIMAL(%d,%d)", digits, scale)
                                           : NULL;
    }
    for (size_t i = 0; i < INGOT_COUNT(known); i++) {
        if (holds(known[i], left) && holds(known[i], right)) {
            return known[i].base;
        }
    }
    return NULL;
}

const char *duckdb_widen(ingot_scope *scope, const ingot_column *present,
                         const ingot_column *incoming)
{
    const duckdb_type left = duckdb_read_type(scope, present->type);
    const duckdb_type right = duckdb_read_type(scope, incoming->type);

    if (ingot_equal(present->type, incoming->type)) {
        return present->type;
    }
    const char *wider = left.depth == right.depth ? find_wider(scope, left, right) : NULL;
    if (wider == NULL) {
        return NULL;
    }
    for (int32_t i = 0; i < left.depth; i++) {
        wider = ingot_format(scope, "%s[]", wider);
    }
    return ingot_equal(wider, present->type) ? present->type : wider;
}

const char *duckdb_match_nulls(ingot_scope *scope, const ingot_column *column, const char *left,
                               const char *right)
{
    (void)column;
    return ingot_sql(scope, "%s IS NOT DISTINCT FROM %s", left, right);
}

/* DuckDB's compression stores a zero with either sign, so the sign is no part of a stored value. */
ingot_names duckdb_distinguish(ingot_scope *scope, const ingot_column *column, const char *value)
{
    const int32_t family = ingot_scalar_family(column);
    ingot_names parts = {0};
    if (column->family == INGOT_FAMILY_TEXT) {
        INGOT_PUSH(scope, parts, ingot_sql(scope, "encode(%s)", value));
        return parts;
    }
    INGOT_PUSH(scope, parts, value);
    if (family == INGOT_FAMILY_TEXT || family == INGOT_FAMILY_INTERVAL ||
        family == INGOT_FAMILY_OTHER) {
        INGOT_PUSH(
            scope, parts,
            ingot_sql(scope, "replace(decode(encode(CAST(%s AS VARCHAR))), '-0.0', '0.0')", value));
    }
    return parts;
}

/* Conversions */

const char *duckdb_guarded(ingot_scope *scope, duckdb_guard guard, const char *result)
{
    const char *condition = guard.violation;
    for (int32_t i = 0; i < guard.depth; i++) {
        const char *element = ingot_format(scope, "element%d", i);
        condition = ingot_sql(scope, "list_bool_or(list_transform(item, lambda %s: %s))", element,
                              ingot_replace_tokens(scope, condition, "item", element));
    }
    return ingot_sql(
        scope, "CASE WHEN %s THEN error(%L) ELSE %s END",
        ingot_replace_tokens(scope, condition, "item", ingot_sql(scope, "%I", guard.column)),
        ingot_format(scope, "column \"%s\" %s", guard.column, guard.complaint), result);
}

const char *duckdb_convert(ingot_scope *scope, const char *column, const char *type)
{
    const duckdb_type parts = duckdb_read_type(scope, type);
    const char *cast = ingot_sql(scope, "CAST(%I AS %s)", column, type);
    duckdb_guard guard = {.column = column};

    if (parts.family == INGOT_FAMILY_TEXT && parts.size > 0 && parts.depth == 0) {
        guard.violation = ingot_format(scope, "length(CAST(item AS VARCHAR)) > %d", parts.size);
        guard.complaint = ingot_format(scope, "has a value too long for type %s", type);
    } else if (parts.family == INGOT_FAMILY_TEXT && parts.size > 0) {
        guard.violation = ingot_sql(scope,
                                    "list_max(list_transform(CAST(item AS VARCHAR[]), "
                                    "lambda element: length(element))) > %D",
                                    (int64_t)parts.size);
        guard.complaint = ingot_format(scope, "has a value too long for type %s", type);
    } else if (parts.family == INGOT_FAMILY_INTEGER && parts.depth == 0) {
        guard.violation = "typeof(item) = 'VARCHAR' AND "
                          "NOT regexp_full_match(CAST(item AS VARCHAR), '\\s*[-+]?\\d+\\s*')";
        guard.complaint = ingot_format(scope, "has text that is not valid for type %s", type);
    }
    return guard.violation != NULL ? duckdb_guarded(scope, guard, cast) : cast;
}
