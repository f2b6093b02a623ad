#include "sources.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "scan.h"

static const struct file_format {
    const char *name;
    const char *endings; /* a pattern */
} formats[] = {
    {"csv", "*.@(csv|tsv)?(.gz|.zst)"},
    {"json", "*.@(json|jsonl|ndjson)?(.gz|.zst)"},
    {"parquet", "*.@(parquet|pq)"},
};

static const struct file_format *find_format(const char *path, const char *named)
{
    for (size_t i = 0; i < INGOT_COUNT(formats); i++) {
        if (named != NULL ? ingot_equal(named, formats[i].name)
                          : fnmatch(formats[i].endings, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}

/* The part of `path` that the source does not write itself: the project's root, or nothing. */
static const char *find_root(ingot_scope *scope, const char *path, const ingot_value *source)
{
    const char *written = ingot_get_text(source, "path", path);
    const size_t length = strlen(path) > strlen(written) ? strlen(path) - strlen(written) : 0;
    return ingot_copy_bytes(scope, path, ingot_equal(path + length, written) ? length : 0);
}

/* `format` is NULL if the source has none that DuckDB reads. */
static duckdb_files find_files(ingot_scope *scope, const char *path, const ingot_value *source)
{
    const struct file_format *format = find_format(path, ingot_get_text(source, "format", NULL));
    if (format == NULL) {
        return (duckdb_files){0};
    }
    const char *root = find_root(scope, path, source);
    struct stat status;
    const char *pattern =
        stat(path, &status) == 0 && S_ISDIR(status.st_mode)
            ? duckdb_pattern_under(scope, path, ingot_format(scope, "/**/*.%s", format->name))
            : duckdb_pattern_under(scope, root, path + strlen(root));
    return (duckdb_files){format->name, root, pattern};
}

/* No file is opened offline, so this query only shows which are read. `scan` gives the real one. */
ingot_status duckdb_read_files(ingot_scope *scope, const char *path, const ingot_value *source,
                               const char **query)
{
    const duckdb_files files = find_files(scope, path, source);
    if (files.format == NULL) {
        ingot_fail_at(scope, ingot_place_of(source, "path"), "invalid_source",
                      "cannot read \"%s\" as a source", ingot_get_text(source, "path", path));
        return ingot_hint(scope, "name files that end in .csv, .json or .parquet, as in "
                                 "data/*.parquet, or give one of those as `format`");
    }
    if (!ingot_equal(files.format, "csv") && ingot_get(source, "csv_settings") != NULL) {
        ingot_fail_at(scope, ingot_place_of(source, "csv_settings"), "invalid_option",
                      "\"csv_settings\" does not apply to %s files", files.format);
        return ingot_hint(scope, "remove it, or give csv as the `format`");
    }
    *query = ingot_sql(scope, "SELECT * FROM read_%s(%L, union_by_name = true)", files.format,
                       files.pattern);
    return INGOT_OK;
}

static ingot_status list_files(ingot_connection *connection, const char *path,
                               const ingot_value *source, ingot_value **listing)
{
    ingot_scope *scope = connection->scope;
    const duckdb_files files = find_files(scope, path, source);
    const ingot_rows *rows = NULL;
    ingot_names names = {0};
    INGOT_TRY(
        ingot_query(connection,
                    ingot_sql(scope, "SELECT substr(file, length(%L) + 1) FROM glob(%L) ORDER BY 1",
                              files.root, files.pattern),
                    &rows));
    for (size_t i = 0; i < rows->count; i++) {
        INGOT_PUSH(scope, names, ingot_cell(rows, i, 0));
    }
    *listing = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, *listing, "format", files.format);
    ingot_put(scope, *listing, "files", ingot_new_names(scope, &names));
    if (names.count > 0 && !ingot_equal(files.format, "parquet")) {
        INGOT_TRY(ingot_query(connection, duckdb_files_version(scope, &files), &rows));
        ingot_put_text(scope, *listing, "version", ingot_cell(rows, 0, 0));
    }
    return INGOT_OK;
}

static const char *scan_files(ingot_scope *scope, const char *path, const ingot_value *source,
                              const ingot_value *layout, bool stored)
{
    const duckdb_files files = find_files(scope, path, source);
    return duckdb_scan(scope, &files, layout, stored);
}

const ingot_file_reader duckdb_file_reader = {sizeof duckdb_file_reader, list_files, scan_files};
