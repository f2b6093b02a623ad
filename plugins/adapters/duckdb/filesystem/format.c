#include "filesystem/format.h"

#include "catalog/types.h"
#include "filesystem/json_values.h"
#include "transfer/scan.h"

/* Hive's name for the folder of NULL. */
#define NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* A sink writes this CSV dialect, so other files in its folder must have it too. */
#define CSV_DIALECT                                                                                \
    "header = true, skip = 0, delim = ',', quote = '\"', escape = '\"', comment = '',\n"           \
    "strict_mode = true, allow_quoted_nulls = false"

static bool is_key(const dataset *self, const ingot_column *column)
{
    return ingot_contains(&self->partition_by, column->name);
}

/* Reading */

static const char *list_paths(ingot_scope *scope, const dataset_files *files)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < files->count; i++) {
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, "%L", duckdb_pattern_under(scope, files->items[i].location, ""));
    }
    return list.text;
}

static ingot_columns stored_columns(ingot_scope *scope, const dataset *self)
{
    ingot_columns stored = {0};
    for (size_t i = 0; i < self->columns.count; i++) {
        if (!is_key(self, self->columns.items[i])) {
            INGOT_PUSH(scope, stored, self->columns.items[i]);
        }
    }
    return stored;
}

static const char *reader_options(ingot_scope *scope, const dataset *self)
{
    const ingot_columns stored = stored_columns(scope, self);
    ingot_buffer types = ingot_new_buffer(scope);
    for (size_t i = 0; i < stored.count; i++) {
        ingot_separate(&types, ", ");
        ingot_append_sql(&types, "%L: %L", stored.items[i]->name, stored.items[i]->type);
    }
    if (ingot_equal(self->format, "csv")) {
        return ingot_sql(scope, "columns = {%s}, auto_detect = false,\n" CSV_DIALECT, types.text);
    }
    return ingot_equal(self->format, "json") ? ingot_sql(scope, "columns = {%s}", types.text)
                                             : "union_by_name = true";
}

/* Each record as its own text, in the column `json`. */
static const char *json_records(ingot_scope *scope, const dataset_files *files)
{
    return ingot_sql(scope,
                     "read_json_objects([%s], format = 'auto', filename = 'ingot_file',\n"
                     "hive_partitioning = false)",
                     list_paths(scope, files));
}

static const char *read_json_exactly(ingot_scope *scope, const ingot_columns *stored,
                                     const dataset_files *files)
{
    ingot_buffer values = ingot_new_buffer(scope);
    ingot_value *structure = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < stored->count; i++) {
        const ingot_column *column = stored->items[i];
        ingot_put_text(scope, structure, column->name, "JSON");
        ingot_append_sql(&values, "%s AS %I,\n",
                         json_read_value(scope, ingot_sql(scope, "ingot_record[%L]", column->name),
                                         column->type),
                         column->name);
    }
    return ingot_sql(scope,
                     "(SELECT %singot_file\n"
                     "FROM (SELECT json_transform(%s, %L) AS ingot_record, ingot_file FROM %s))",
                     values.text, json_protect(scope, "json"), ingot_to_json(scope, structure),
                     json_records(scope, files));
}

/* What may stand after FROM: the stored columns, and each row's `ingot_file`. */
static const char *read_files(ingot_scope *scope, const dataset *self, const dataset_files *files)
{
    const ingot_columns stored = stored_columns(scope, self);
    for (size_t i = 0; i < stored.count && ingot_equal(self->format, "json"); i++) {
        if (!json_reads_plainly(scope, stored.items[i]->type)) {
            return read_json_exactly(scope, &stored, files);
        }
    }
    return ingot_sql(scope,
                     "read_%s([%s], filename = 'ingot_file', hive_partitioning = false,\n%s)",
                     self->format, list_paths(scope, files), reader_options(scope, self));
}

const char *format_json_columns(ingot_scope *scope, const dataset_files *files)
{
    return ingot_sql(
        scope,
        "SELECT key, CASE WHEN bool_and(kind IN ('VARCHAR', 'NULL')) THEN 'VARCHAR' ELSE 'JSON' "
        "END\n"
        "FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place,\n"
        "          unnest(json_type(json, '$.*')) AS kind\n"
        "      FROM (SELECT json, CASE WHEN json_type(json) = 'OBJECT' THEN json_keys(json)\n"
        "                ELSE error('a record of ' || ingot_file || ' is not an object') END AS "
        "keys\n"
        "            FROM %s))\n"
        "GROUP BY key ORDER BY max(place), key",
        json_records(scope, files));
}

/* A number of at most 15 digits passes through a double unchanged, but for its spelling. */
const char *format_survives(ingot_scope *scope, const ingot_column *column, const char *type)
{
    const char *text = ingot_sql(scope, "CAST(%I AS VARCHAR)", column->name);
    if (column->family != INGOT_FAMILY_JSON) {
        return duckdb_text_survives(scope, text, type);
    }
    const int32_t family = duckdb_new_column(scope, NULL, type)->family;
    if (family == INGOT_FAMILY_TEXT) {
        return "false";
    }
    const char *spelling = "regexp_replace(%s, '\\.0\\b', '', 'g')";
    const char *written = ingot_sql(scope, "to_json(TRY_CAST(%I AS %s))", column->name, type);
    return ingot_sql(scope, "(%s) OR (NOT regexp_matches(%s, '(\\d\\.?){16}') AND %s = %s)",
                     family == INGOT_FAMILY_OTHER || family == INGOT_FAMILY_LIST
                         ? ingot_sql(scope, "CAST(%s AS VARCHAR) = %s", written, text)
                         : duckdb_text_survives(scope, text, type),
                     text, ingot_sql(scope, spelling, ingot_sql(scope, "json(%s)", written)),
                     ingot_sql(scope, spelling, ingot_sql(scope, "json(%s)", text)));
}

/* DuckDB's own reading of partitions takes the text 'NULL' for NULL, and looks above the dataset.
 */
static const char *read_value(ingot_scope *scope, const dataset *self, const ingot_column *column)
{
    for (size_t i = 0; i < self->partition_by.count; i++) {
        if (ingot_equal(self->partition_by.items[i], column->name)) {
            return ingot_sql(
                scope,
                "url_decode(nullif(split_part(split_part(ingot_file, '/', %D), '=', 2), %L))",
                (int64_t)i - (int64_t)self->partition_by.count - 1, NULL_PARTITION);
        }
    }
    return ingot_sql(scope, "%I", column->name);
}

const char *format_read(ingot_scope *scope, const dataset *self, const dataset_files *files)
{
    ingot_buffer selected = ingot_new_buffer(scope);

    if (self->columns.count == 0 && ingot_equal(self->format, "csv")) {
        return ingot_sql(scope,
                         "FROM read_csv([%s], union_by_name = true, all_varchar = true,\n"
                         "hive_partitioning = %s, hive_types_autocast = false,\n" CSV_DIALECT ")",
                         list_paths(scope, files), self->partition_by.count > 0 ? "true" : "false");
    }
    if (self->columns.count == 0) {
        return ingot_sql(scope,
                         "FROM read_parquet([%s], union_by_name = true, hive_partitioning = %s)",
                         list_paths(scope, files), self->partition_by.count > 0 ? "true" : "false");
    }
    for (size_t i = 0; i < self->columns.count; i++) {
        const ingot_column *column = self->columns.items[i];
        ingot_separate(&selected, ", ");
        ingot_append_sql(&selected, "CAST(%s AS %s) AS %I",
                         files->count > 0 ? read_value(scope, self, column) : "NULL", column->type,
                         column->name);
    }
    if (files->count == 0) {
        return ingot_sql(scope, "SELECT %s WHERE false", selected.text);
    }
    return ingot_sql(scope, "SELECT %s\nFROM %s", selected.text, read_files(scope, self, files));
}

/* Writing */

static const char *key_text(ingot_scope *scope, const ingot_column *column)
{
    const duckdb_guard guard = {column->name, 0, "CAST(item AS VARCHAR) = '" NULL_PARTITION "'",
                                "has the value " NULL_PARTITION ", which names the folder of NULL"};
    return duckdb_guarded(
        scope, guard,
        ingot_sql(scope, "CAST(CAST(%I AS %s) AS VARCHAR)", column->name, column->type));
}

/* Left to itself, DuckDB would write a 128-bit integer as a double, and cut an interval. */
static const char *parquet_value(ingot_scope *scope, const ingot_column *column)
{
    const duckdb_type type = duckdb_read_type(scope, column->type);
    const char *name = ingot_sql(scope, "%I", column->name);

    if (type.family == INGOT_FAMILY_INTEGER && type.bits > 64) {
        return ingot_sql(scope, "CAST(%s AS DECIMAL(38,0)%s)", name,
                         column->type + strlen(type.base));
    }
    if (type.family == INGOT_FAMILY_INTERVAL) {
        const duckdb_guard guard = {
            column->name, type.depth,
            "microsecond(item) % 1000 <> 0 OR hour(item) >= 1193 OR least(year(item), month(item), "
            "day(item), hour(item), minute(item), microsecond(item)) < 0",
            "has an interval that Parquet cannot hold: negative, finer than a millisecond, or of "
            "1,193 hours or more"};
        return duckdb_guarded(scope, guard, name);
    }
    return name;
}

static const char *stored_values(ingot_scope *scope, const dataset *self)
{
    const ingot_columns stored = stored_columns(scope, self);
    ingot_buffer values = ingot_new_buffer(scope);

    if (ingot_equal(self->format, "json")) {
        return ingot_sql(scope, "%s AS ingot_line", json_write_record(scope, &stored));
    }
    for (size_t i = 0; i < stored.count; i++) {
        ingot_separate(&values, ", ");
        if (ingot_equal(self->format, "parquet")) {
            ingot_append_sql(&values, "%s AS ", parquet_value(scope, stored.items[i]));
        }
        ingot_append_sql(&values, "%I", stored.items[i]->name);
    }
    return values.text;
}

/* DuckDB cannot partition JSON, so its lines go through the CSV writer, unquoted. */
static const char *writer_options(const dataset *self)
{
    return ingot_equal(self->format, "parquet") ? "FORMAT parquet"
           : ingot_equal(self->format, "csv")   ? "FORMAT csv, HEADER true"
                                                : "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''";
}

/* Until they are published the files have no format's ending, so that no reader picks them up. */
const char *format_write(ingot_scope *scope, const dataset *self, const char *query,
                         const char *folder)
{
    ingot_buffer sql = ingot_new_buffer(scope);

    ingot_append_sql(&sql, "COPY (SELECT %s", stored_values(scope, self));
    for (size_t i = 0; i < self->partition_by.count; i++) {
        const ingot_column *key = ingot_find_column(&self->columns, self->partition_by.items[i]);
        ingot_append_sql(&sql, ", %s AS %I", key_text(scope, key), key->name);
    }
    ingot_append_sql(&sql, "\nFROM %Q)\n", query);
    if (self->partition_by.count == 0) {
        ingot_append_sql(&sql, "TO %L (%s)", ingot_format(scope, "%s/data.pending", folder),
                         writer_options(self));
    } else {
        ingot_append_sql(&sql, "TO %L (%s, PARTITION_BY (%N), FILE_EXTENSION 'pending')", folder,
                         writer_options(self), &self->partition_by);
    }
    return sql.text;
}

const char *format_partitions(ingot_scope *scope, const dataset *self, const char *source)
{
    ingot_buffer folder = ingot_new_buffer(scope);
    for (size_t i = 0; i < self->partition_by.count; i++) {
        const ingot_column *key = ingot_find_column(&self->columns, self->partition_by.items[i]);
        ingot_separate(&folder, " || ");
        ingot_append_sql(&folder, "url_encode(%L) || '=' || coalesce(url_encode(%s), %L) || '/'",
                         key->name, key_text(scope, key), NULL_PARTITION);
    }
    return ingot_sql(scope, "SELECT DISTINCT %s FROM %s AS source", folder.text, source);
}
