/*
 * Whenever DuckDB parses JSON, it makes a double of each number with a fraction. So before any
 * parsing, a regular expression turns each number into a string with a mark, and the marks come off
 * once the text has been taken apart. DuckDB also writes bytes with escapes that it does not read.
 */
#include "filesystem/json_values.h"

#include <float.h>

#include "catalog/types.h"

#define MARK "#ingot-number:"
#define STRING "\"(?:[^\"\\\\]|\\\\.)*\""

typedef bool (*type_test)(duckdb_type type);

static bool has_scalar(ingot_scope *scope, const char *type, type_test test)
{
    ingot_columns members;
    bool found = duckdb_read_members(scope, type, &members) == DUCKDB_SCALAR &&
                 test(duckdb_read_type(scope, type));
    for (size_t i = 0; i < members.count; i++) {
        found |= has_scalar(scope, members.items[i]->type, test);
    }
    return found;
}

static bool is_long_decimal(duckdb_type type)
{
    return type.family == INGOT_FAMILY_DECIMAL && type.size > DBL_DIG;
}

static bool is_misread(duckdb_type type)
{
    return is_long_decimal(type) || type.family == INGOT_FAMILY_JSON ||
           type.family == INGOT_FAMILY_BYTES || ingot_equal(type.base, "BIGNUM");
}

/* A decimal with no digit before its point would be written as .5, which is no JSON. */
static bool is_miswritten(duckdb_type type)
{
    return type.family == INGOT_FAMILY_JSON || (is_long_decimal(type) && type.scale == type.size);
}

bool json_reads_plainly(ingot_scope *scope, const char *type)
{
    return !has_scalar(scope, type, is_misread);
}

/* Each match runs from the end of the previous one through the next number, so none starts inside a
 * string. The 0 that is appended lets a last match consume the text after the last real number. */
const char *json_protect(ingot_scope *scope, const char *json)
{
    return ingot_sql(scope, "json_extract(regexp_replace('[' || %s || ',0]', %L, %L, 'g'), 0)",
                     json, "((?:" STRING "|[^\"0-9-]|-[IiNn])*)(-?[0-9][0-9.eE+-]*)",
                     "\\1\"" MARK "\\2\"");
}

static const char *unprotect(ingot_scope *scope, const char *protected)
{
    return ingot_sql(scope, "regexp_replace(%s, %L, '\\1', 'g')", protected,
                     "\"" MARK "([0-9.eE+-]+)\"");
}

static const char *quote_key(ingot_scope *scope, const char *key)
{
    return ingot_to_json(scope, ingot_new_text(scope, key));
}

const char *json_member(ingot_scope *scope, const char *object, const char *key)
{
    return ingot_sql(scope, "json_transform(%s, %L)[%L]", object,
                     ingot_format(scope, "{%s: \"JSON\"}", quote_key(scope, key)), key);
}

/* Reading. `depth` gives each lambda a name of its own. */

static const char *read_value(ingot_scope *scope, const char *json, const char *type, int depth);

static const char *read_scalar(ingot_scope *scope, const char *json, const char *type)
{
    if (duckdb_read_type(scope, type).family == INGOT_FAMILY_JSON) {
        return ingot_sql(scope, "CAST(nullif(%s, 'null') AS JSON)", unprotect(scope, json));
    }
    return ingot_sql(scope, "CAST(replace(json_extract_string(%s, '$'), %L, '') AS %s)", json, MARK,
                     type);
}

static const char *read_struct(ingot_scope *scope, const char *json, const ingot_columns *fields,
                               int depth)
{
    ingot_buffer packed = ingot_new_buffer(scope);
    for (size_t i = 0; i < fields->count; i++) {
        const ingot_column *field = fields->items[i];
        ingot_separate(&packed, ", ");
        ingot_append_sql(
            &packed, "%I := %s", field->name,
            read_value(scope, json_member(scope, json, field->name), field->type, depth));
    }
    return ingot_sql(scope, "CASE WHEN json_type(%s) <> 'NULL' THEN struct_pack(%s) END", json,
                     packed.text);
}

static const char *read_value(ingot_scope *scope, const char *json, const char *type, int depth)
{
    const char *item = ingot_format(scope, "__item%d", depth);
    ingot_columns members;
    if (json_reads_plainly(scope, type)) {
        return ingot_sql(scope, "json_transform_strict(%s, %L)", unprotect(scope, json),
                         quote_key(scope, type));
    }
    switch (duckdb_read_members(scope, type, &members)) {
    case DUCKDB_LIST:
        return ingot_sql(scope, "list_transform(CAST(%s AS JSON[]), lambda %s: %s)", json, item,
                         read_value(scope, item, members.items[0]->type, depth + 1));
    case DUCKDB_MAP:
        return ingot_sql(scope,
                         "map_from_entries(list_transform(map_entries(CAST(%s AS MAP(VARCHAR, "
                         "JSON))),\n    lambda %s: (CAST(%s['key'] AS %s), %s)))",
                         json, item, item, members.items[0]->type,
                         read_value(scope, ingot_format(scope, "%s['value']", item),
                                    members.items[1]->type, depth + 1));
    case DUCKDB_STRUCT:
        return read_struct(scope, json, &members, depth);
    default:
        return read_scalar(scope, json, type);
    }
}

const char *json_read_value(ingot_scope *scope, const char *protected, const char *type)
{
    return read_value(scope, protected, type, 0);
}

/* Writing */

static const char *write_value(ingot_scope *scope, const char *value, const char *type, int depth);

/* `owner` is the struct that has the fields; NULL if they are columns. */
static const char *write_object(ingot_scope *scope, const char *owner, const ingot_columns *fields,
                                int depth)
{
    ingot_buffer parts = ingot_new_buffer(scope);
    for (size_t i = 0; i < fields->count; i++) {
        const ingot_column *field = fields->items[i];
        const char *value = owner != NULL ? ingot_sql(scope, "%s[%L]", owner, field->name)
                                          : ingot_sql(scope, "%I", field->name);
        ingot_append_sql(
            &parts, "%L, %s,\n    ",
            ingot_format(scope, "%s%s:", i > 0 ? "," : "", quote_key(scope, field->name)),
            write_value(scope, value, field->type, depth));
    }
    return ingot_sql(scope, "concat('{', %s'}')", parts.text);
}

static const char *write_scalar(ingot_scope *scope, const char *value, const char *type)
{
    return duckdb_read_type(scope, type).family == INGOT_FAMILY_JSON
               ? unprotect(scope, json_protect(scope, value))
               : ingot_sql(scope, "regexp_replace(CAST(%s AS VARCHAR), '^(-?)\\.', '\\10.')",
                           value);
}

static const char *write_present(ingot_scope *scope, const char *value, const char *type, int depth)
{
    const char *item = ingot_format(scope, "__item%d", depth);
    ingot_columns members;
    if (!has_scalar(scope, type, is_miswritten)) {
        return ingot_sql(scope, "CAST(to_json(%s) AS VARCHAR)", value);
    }
    switch (duckdb_read_members(scope, type, &members)) {
    case DUCKDB_LIST:
        return ingot_sql(scope,
                         "concat('[', list_aggregate(list_transform(%s, lambda %s: %s), "
                         "'string_agg', ','), ']')",
                         value, item, write_value(scope, item, members.items[0]->type, depth + 1));
    case DUCKDB_MAP:
        return ingot_sql(scope,
                         "concat('{', list_aggregate(list_transform(map_entries(%s), lambda %s:\n"
                         "    concat(to_json(CAST(%s['key'] AS VARCHAR)), ':', %s)), "
                         "'string_agg', ','), '}')",
                         value, item, item,
                         write_value(scope, ingot_format(scope, "%s['value']", item),
                                     members.items[1]->type, depth + 1));
    case DUCKDB_STRUCT:
        return write_object(scope, value, &members, depth);
    default:
        return write_scalar(scope, value, type);
    }
}

static const char *write_value(ingot_scope *scope, const char *value, const char *type, int depth)
{
    return ingot_sql(scope, "CASE WHEN %s IS NULL THEN 'null' ELSE %s END", value,
                     write_present(scope, value, type, depth));
}

const char *json_write_record(ingot_scope *scope, const ingot_columns *columns)
{
    ingot_buffer fields = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        if (has_scalar(scope, columns->items[i]->type, is_miswritten)) {
            return write_object(scope, NULL, columns, 0);
        }
        ingot_separate(&fields, ", ");
        ingot_append_sql(&fields, "%I := %I", columns->items[i]->name, columns->items[i]->name);
    }
    return ingot_sql(scope, "to_json(struct_pack(%s))", fields.text);
}
