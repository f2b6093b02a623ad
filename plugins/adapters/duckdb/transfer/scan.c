/*
 * The host first examines a source's files, and chooses the columns' types. A query for one run
 * then reads exactly those files, and takes their columns by position.
 *
 * A view's query is stored, so it may meet other files later. Where possible it is "live": it reads
 * whatever matches the pattern, takes columns by name, and checks each value against its type.
 * Otherwise it fails once the files have changed.
 */
#include "transfer/scan.h"

#include <ingot/files.h>
#include <strings.h>

#include "catalog/types.h"

/* DuckDB's own limits for a row, which are only ever raised. */
enum { LONGEST_LINE = 2000000, LONGEST_OBJECT = 16 << 20, ROW_MARGIN = 16 };

#define DAY "\\d{4}-\\d\\d-\\d\\d"
#define TIME_OF_DAY "[ T]\\d\\d:\\d\\d(:\\d\\d(\\.\\d{1,6})?)?"
#define REMEDY "; run \"ingot build\" on this view"

typedef struct scan {
    ingot_scope *scope;
    const duckdb_files *files;
    const ingot_value *layout;
    ingot_values columns;
    ingot_values folders;
    const char *copy;
    const char *live_pattern; /* matches the judged files and no others; may be NULL */
    bool is_live;
} scan;

static ingot_values items_of(const ingot_value *mapping, const char *key)
{
    const ingot_value *list = ingot_get(mapping, key);
    return list != NULL ? list->items : (ingot_values){0};
}

static const char *name_of(const ingot_value *column)
{
    return ingot_get_text(column, "name", "");
}

/* Values */

/* A condition on `text` that holds if a cast to the type loses nothing; NULL for a type that
 * the host never chooses, or that any text fits. */
static const char *fits_type(ingot_scope *scope, const char *text, const char *type)
{
    static const char *const patterns[] = {
        [INGOT_FAMILY_BOOLEAN] = "(?i)true|false|yes|no|t|f",
        [INGOT_FAMILY_INTEGER] = "-?(0|[1-9]\\d*)",
        [INGOT_FAMILY_DATE] = DAY,
        [INGOT_FAMILY_TIME] = "\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?",
        [INGOT_FAMILY_TIMESTAMP] = (DAY "(" TIME_OF_DAY ")?"),
        [INGOT_FAMILY_TIMESTAMP_TZ] = (DAY TIME_OF_DAY "(Z|[-+][\\d:]+)"),
    };
    const duckdb_type parts = duckdb_read_type(scope, type);
    if (parts.depth > 0 || ingot_equal(parts.base, "TIMESTAMP_S") ||
        ingot_equal(parts.base, "TIMESTAMP_MS")) {
        return NULL;
    }
    if (parts.family == INGOT_FAMILY_DECIMAL) {
        return ingot_sql(
            scope,
            "regexp_full_match(%s, %L) OR (contains(lower(%s), 'e') AND\n"
            "    TRY_CAST(%s AS DOUBLE) = CAST(CAST(TRY_CAST(%s AS %s) AS VARCHAR) AS DOUBLE))",
            text, ingot_format(scope, "-?(0|[1-9]\\d*)?(\\.\\d{0,%d}0*)?", parts.scale), text, text,
            text, type);
    }
    const char *pattern =
        (size_t)parts.family < INGOT_COUNT(patterns) ? patterns[parts.family] : NULL;
    return pattern != NULL ? ingot_sql(scope, "regexp_full_match(%s, %L)", text, pattern) : NULL;
}

const char *duckdb_text_survives(ingot_scope *scope, const char *text, const char *type)
{
    const char *cast = ingot_sql(scope, "TRY_CAST(%s AS %s)", text, type);
    /* A boolean would not give back `yes`. */
    const char *fits = duckdb_read_type(scope, type).family == INGOT_FAMILY_BOOLEAN
                           ? ingot_sql(scope, "lower(%s) IN ('true', 'false')", text)
                           : fits_type(scope, text, type);
    return ingot_sql(scope, "CAST(%s AS VARCHAR) = %s OR (%s IS NOT NULL AND (%s))", cast, text,
                     cast, fits != NULL ? fits : "false");
}

/* NULL leaves the column as text. The host casts a declared one, with checks that cost time; an
 * integer that it has just read needs none. */
static const char *type_of(const scan *self, const ingot_value *column)
{
    const char *type = ingot_get_text(column, "type", NULL);
    if (type == NULL || !ingot_get_boolean(column, "declared", false)) {
        return type;
    }
    const bool is_integer = duckdb_read_type(self->scope, type).family == INGOT_FAMILY_INTEGER;
    return is_integer && !self->is_live ? type : NULL;
}

/* The type that the CSV reader is given, if it needs no help: that is quicker than a cast. */
static const char *type_for_reader(const scan *self, const ingot_value *column)
{
    const char *type = type_of(self, column);
    const bool is_direct = type != NULL && !self->is_live && items_of(column, "nulls").count == 0 &&
                           ingot_equal(self->files->format, "csv");
    return is_direct && duckdb_read_type(self->scope, type).family != INGOT_FAMILY_TIMESTAMP_TZ
               ? type
               : NULL;
}

static const char *convert_text(const scan *self, const ingot_value *column, const char *label,
                                const char *text)
{
    ingot_scope *scope = self->scope;
    const ingot_values nulls = items_of(column, "nulls");
    for (size_t i = 0; i < nulls.count; i++) {
        text = ingot_sql(scope, "nullif(%s, %L)", text, nulls.items[i]->text);
    }
    const char *type = type_of(self, column);
    if (type == NULL) {
        return text;
    }
    const bool is_zoned = ingot_get_boolean(column, "zoned", false);
    type = is_zoned ? "TIMESTAMP WITH TIME ZONE" : type;
    const char *cast = ingot_sql(scope, "CAST(%s AS %s)", text, type);
    cast = is_zoned ? ingot_sql(scope, "make_timestamp(epoch_us(%s))", cast) : cast;
    const char *fits = self->is_live ? fits_type(scope, text, type) : NULL;
    return fits == NULL
               ? cast
               : ingot_sql(scope,
                           "CASE WHEN %s IS NULL OR %s THEN %s ELSE error(%L || %s || %L) END",
                           text, fits, cast, ingot_format(scope, "column \"%s\" now has \"", label),
                           text, ingot_format(scope, "\", which is no %s" REMEDY, type));
}

/* `depth` counts the lists around the value, so that each lambda has a name of its own. */
static const char *convert(const scan *self, const ingot_value *column, const char *label,
                           const char *value, int depth)
{
    ingot_scope *scope = self->scope;
    const ingot_value *element = ingot_get(column, "element");
    const ingot_values fields = items_of(column, "fields");
    if (element != NULL) {
        const char *item = ingot_format(scope, "__item%d", depth);
        return ingot_sql(scope, "list_transform(%s, lambda %s: %s)", value, item,
                         convert(self, element, label, item, depth + 1));
    }
    if (fields.count == 0) {
        return ingot_get_boolean(column, "native", false)
                   ? value
                   : convert_text(self, column, label, value);
    }
    ingot_buffer packed = ingot_new_buffer(scope);
    for (size_t i = 0; i < fields.count; i++) {
        const char *name = name_of(fields.items[i]);
        const char *field = ingot_sql(scope, "struct_extract(%s, %L)", value, name);
        ingot_separate(&packed, ", ");
        ingot_append_sql(&packed, "%I := %s", name,
                         convert(self, fields.items[i], label, field, depth));
    }
    return ingot_sql(scope, "CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value,
                     packed.text);
}

/* DuckDB's own reading of folders looks above the project, and takes the text NULL for NULL. */
static const char *folder_value(const scan *self, const char *key)
{
    const char *root = self->copy != NULL ? "" : self->files->root;
    return ingot_sql(self->scope,
                     "url_decode(nullif(regexp_extract_all('/' || substr(%I, length(%L) + 1),\n"
                     "    '/' || regexp_escape(%L) || '=([^/]*)/', 1)[1], "
                     "'__HIVE_DEFAULT_PARTITION__'))",
                     INGOT_FILE_COLUMN, root, key);
}

static bool is_in_files(const scan *self, const char *name)
{
    for (size_t i = 0; i < self->columns.count; i++) {
        if (strcasecmp(name_of(self->columns.items[i]), name) == 0) {
            return true;
        }
    }
    return false;
}

/* Parquet's columns are not known here, so a folder takes the place of one of its name. */
static const char *select_parquet_columns(const scan *self)
{
    ingot_buffer others = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < self->folders.count; i++) {
        ingot_append_sql(&others, ", lower(%L)", name_of(self->folders.items[i]));
    }
    return self->folders.count == 0
               ? "*"
               : ingot_sql(self->scope, "COLUMNS(lambda name: lower(name) NOT IN (%L%s))",
                           INGOT_FILE_COLUMN, others.text);
}

static const char *select_values(const scan *self)
{
    ingot_scope *scope = self->scope;
    ingot_buffer values = ingot_new_buffer(scope);
    if (ingot_equal(self->files->format, "parquet")) {
        ingot_append(&values, select_parquet_columns(self));
    }
    for (size_t i = 0; i < self->columns.count; i++) {
        const char *name = name_of(self->columns.items[i]);
        const char *value = ingot_sql(scope, "files.%I", name);
        ingot_separate(&values, ",\n       ");
        ingot_append_sql(&values, "%s AS %I", convert(self, self->columns.items[i], name, value, 0),
                         name);
    }
    for (size_t i = 0; i < self->folders.count; i++) {
        const char *name = name_of(self->folders.items[i]);
        if (!is_in_files(self, name)) {
            ingot_append_sql(
                &values, ",\n       %s AS %I",
                convert_text(self, self->folders.items[i], name, folder_value(self, name)), name);
        }
    }
    return values.text;
}

/* Files */

static const char *stored_type(ingot_scope *scope, const ingot_value *column)
{
    const ingot_values fields = items_of(column, "fields");
    if (ingot_get(column, "element") != NULL) {
        return ingot_format(scope, "%s[]", stored_type(scope, ingot_get(column, "element")));
    }
    if (fields.count == 0) {
        return ingot_get_boolean(column, "native", false) ? ingot_get_text(column, "type", "JSON")
                                                          : "VARCHAR";
    }
    ingot_buffer types = ingot_new_buffer(scope);
    for (size_t i = 0; i < fields.count; i++) {
        ingot_separate(&types, ", ");
        ingot_append_sql(&types, "%I %s", name_of(fields.items[i]),
                         stored_type(scope, fields.items[i]));
    }
    return ingot_format(scope, "STRUCT(%s)", types.text);
}

static const char *columns_option(const scan *self)
{
    ingot_buffer types = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < self->columns.count; i++) {
        const ingot_value *column = self->columns.items[i];
        const char *type = type_for_reader(self, column);
        ingot_separate(&types, ", ");
        ingot_append_sql(&types, "%L: %L", name_of(column),
                         type != NULL ? type : stored_type(self->scope, column));
    }
    if (self->copy != NULL) {
        ingot_append_sql(&types, ", %L: 'VARCHAR'", INGOT_FILE_COLUMN);
    }
    return ingot_sql(self->scope, "auto_detect = false, columns = {%s}", types.text);
}

static const char *raise_limit(const scan *self, const char *option, int64_t usual)
{
    const int64_t needed = ingot_get_integer(self->layout, "longest_row", 0) + ROW_MARGIN;
    return needed > usual ? ingot_sql(self->scope, ", %s = %D", option, needed) : "";
}

/* The line end is left to the header to show: told that it is \r\n, DuckDB 1.5 can read no rows. */
static const char *csv_options(const scan *self)
{
    ingot_scope *scope = self->scope;
    const char *quote = ingot_get_text(self->layout, "quote", "\"");
    const char *columns =
        self->is_live ? "all_varchar = true, union_by_name = true" : columns_option(self);
    /* A thread that starts inside a value of several lines could take them for rows. */
    const bool has_breaks = ingot_get_boolean(self->layout, "has_breaks", false);
    return ingot_sql(scope,
                     ",\n    %s,\n"
                     "    header = true, skip = 0, delim = %L, quote = %L, escape = %L,\n"
                     "    comment = '', strict_mode = true, allow_quoted_nulls = %s%s%s",
                     columns, ingot_get_text(self->layout, "delimiter", ","), quote, quote,
                     ingot_get_boolean(self->layout, "quoted_nulls", false) ? "true" : "false",
                     raise_limit(self, "max_line_size", LONGEST_LINE),
                     has_breaks ? ", parallel = false" : "");
}

static const char *json_options(const scan *self)
{
    const char *format = ingot_is(self->layout, "records", "array") ? "array"
                         : ingot_is(self->layout, "records", "lines") && !self->is_live
                             ? "newline_delimited"
                             : "unstructured";
    return ingot_sql(self->scope, ",\n    %s, records = true, format = %L%s", columns_option(self),
                     format, raise_limit(self, "maximum_object_size", LONGEST_OBJECT));
}

const char *duckdb_pattern_under(ingot_scope *scope, const char *path, const char *pattern)
{
    const bool has_wildcards = strpbrk(path, "*?[") != NULL || strpbrk(pattern, "*?[") != NULL;
    ingot_buffer result = ingot_new_buffer(scope);

    for (; *path != '\0'; path++) {
        /* A pattern is split at a backslash, even one in brackets. */
        if (*path == '\\' && has_wildcards) {
            ingot_append(&result, "?");
        } else {
            ingot_append_format(&result, strchr("*?[", *path) != NULL ? "[%c]" : "%c", *path);
        }
    }
    ingot_append(&result, pattern);
    return result.text;
}

static const char *list_paths(const scan *self)
{
    ingot_scope *scope = self->scope;
    if (self->copy != NULL || self->is_live) {
        return ingot_sql(scope, "%L",
                         self->is_live ? self->live_pattern
                                       : duckdb_pattern_under(scope, self->copy, ""));
    }
    const ingot_values files = items_of(self->layout, "files");
    ingot_buffer paths = ingot_new_buffer(scope);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = ingot_format(scope, "%s%s", self->files->root, files.items[i]->text);
        ingot_separate(&paths, ", ");
        ingot_append_sql(&paths, "%L", duckdb_pattern_under(scope, path, ""));
    }
    return ingot_sql(scope, "[%s]", paths.text);
}

/* Counts the components of a path that mark no data, such as those that editors, archivers and
 * Spark leave. A file is skipped if it has more of them than the source's own pattern. */
static const char *count_leftovers(ingot_scope *scope, const char *path)
{
    return ingot_sql(scope, "len(regexp_extract_all(replace(%s, '/', '//'), %L))", path,
                     "/(\\.\\.?[^./]|~\\$|(_temporary|_delta_log|_spark_metadata|__MACOSX)/)");
}

const char *duckdb_is_data_file(ingot_scope *scope, const duckdb_files *files, const char *file)
{
    return ingot_sql(scope, "regexp_matches(%s, %L) AND %s <= %s", file,
                     files->endings != NULL ? files->endings : "", count_leftovers(scope, file),
                     count_leftovers(scope, ingot_sql(scope, "%L", files->pattern)));
}

const char *duckdb_files_version(ingot_scope *scope, const duckdb_files *files)
{
    return ingot_sql(
        scope,
        "SELECT md5(string_agg(concat_ws(' ', filename, size, epoch_us(last_modified)),"
        " ' ' ORDER BY filename))\nFROM read_blob(%L) WHERE %s",
        files->pattern, duckdb_is_data_file(scope, files, "filename"));
}

static const char *require_same_files(const scan *self)
{
    return ingot_sql(
        self->scope, "\nWHERE (SELECT CASE WHEN (%s) = %L THEN true ELSE error(%L) END)",
        duckdb_files_version(self->scope, self->files), ingot_get_text(self->layout, "version", ""),
        "the files of a source have changed" REMEDY);
}

/* A pattern cannot skip a file, or take in one with another ending. So the query fails if the
 * pattern no longer matches exactly the data files. */
static const char *require_right_files(const scan *self)
{
    ingot_scope *scope = self->scope;
    return ingot_sql(
        scope,
        "\nWHERE (SELECT CASE WHEN count(*) = 0 THEN true ELSE error(%L) END FROM glob(%L)\n"
        "       WHERE (%s) <> (file IN (FROM glob(%L))))",
        "a source has a new kind of file" REMEDY, self->files->pattern,
        duckdb_is_data_file(scope, self->files, "file"), self->live_pattern);
}

/* Only the host can tell whether a row of nothing but delimiters is the last of its file. */
static const char *require_values(const scan *self)
{
    ingot_buffer values = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < self->columns.count; i++) {
        ingot_separate(&values, ", ");
        ingot_append_sql(&values, "files.%I", name_of(self->columns.items[i]));
    }
    return ingot_sql(self->scope,
                     "\n  AND CASE WHEN coalesce(%s) IS NULL THEN error(%L) ELSE true END",
                     values.text, "a source now has a row with no value" REMEDY);
}

const char *duckdb_scan(ingot_scope *scope, const duckdb_files *files, const ingot_value *layout,
                        bool stored)
{
    const bool is_csv = ingot_equal(files->format, "csv");
    const bool is_json = ingot_equal(files->format, "json");
    const char *live_pattern = ingot_get_text(ingot_get(layout, "listing"), "pattern", NULL);
    const scan self = {.scope = scope,
                       .live_pattern = live_pattern,
                       .files = files,
                       .layout = layout,
                       .columns = items_of(layout, "columns"),
                       .folders = items_of(layout, "folders"),
                       .copy = ingot_get_text(layout, "copy", NULL),
                       .is_live = stored && live_pattern != NULL &&
                                  ingot_get_boolean(layout, "by_name", !is_csv && !is_json)};
    const char *options = is_csv    ? csv_options(&self)
                          : is_json ? json_options(&self)
                                    : ", union_by_name = true";
    const char *filter = self.is_live ? ingot_format(scope, "%s%s", require_right_files(&self),
                                                     is_csv ? require_values(&self) : "")
                         : stored     ? require_same_files(&self)
                                      : "";
    const bool names_files = self.folders.count > 0 && self.copy == NULL;
    return ingot_sql(scope, "SELECT %s\nFROM read_%s(%s, hive_partitioning = false%s%s) AS files%s",
                     select_values(&self), files->format, list_paths(&self),
                     names_files ? ", filename = '" INGOT_FILE_COLUMN "'" : "", options, filter);
}
