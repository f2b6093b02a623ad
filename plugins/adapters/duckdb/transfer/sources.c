#include "transfer/sources.h"

#include <ingot/tokens.h>

#include <regex.h>
#include <sys/stat.h>

#include "transfer/scan.h"

static const struct file_format {
    const char *name;
    const char *endings; /* an extended regular expression, for any letter case */
} formats[] = {
    {"csv", "\\.(csv|tsv)(\\.gz|\\.zst)?$"},
    {"json", "\\.(json|jsonl|ndjson)(\\.gz|\\.zst)?$"},
    {"parquet", "\\.(parquet|pq)$"},
};

/* The format's ending, as the path spells it; NULL if it has none. */
static const char *find_ending(const char *path, const struct file_format *format)
{
    regex_t endings;
    regmatch_t found;
    if (regcomp(&endings, format->endings, REG_EXTENDED | REG_ICASE) != 0) {
        return NULL;
    }
    const bool matches = regexec(&endings, path, 1, &found, 0) == 0;
    regfree(&endings);
    return matches ? path + found.rm_so : NULL;
}

static const struct file_format *find_format(const char *path, const char *named)
{
    for (size_t i = 0; i < INGOT_COUNT(formats); i++) {
        if (named != NULL ? ingot_equal(named, formats[i].name)
                          : find_ending(path, &formats[i]) != NULL) {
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
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return (duckdb_files){format->name, root,
                              duckdb_pattern_under(scope, root, path + strlen(root))};
    }
    const char *pattern = duckdb_pattern_under(scope, path, "/**/*");
    return (duckdb_files){format->name, root, pattern,
                          ingot_format(scope, "(?i)%s", format->endings)};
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
                       files.endings == NULL
                           ? files.pattern
                           : ingot_format(scope, "%s.%s", files.pattern, files.format));
    return INGOT_OK;
}

/* A pattern for just the data files, which are those of `rows` that are marked; NULL for none. */
static const char *find_exact_pattern(ingot_scope *scope, const duckdb_files *files,
                                      const ingot_rows *rows, const char *first)
{
    const char *ending =
        files->endings != NULL ? find_ending(first, find_format(first, files->format)) : "";
    for (size_t i = 0; i < rows->count && ending != NULL; i++) {
        const char *file = ingot_cell(rows, i, 0);
        const bool matches = strlen(file) >= strlen(ending) &&
                             ingot_equal(file + strlen(file) - strlen(ending), ending);
        ending = matches == ingot_equal(ingot_cell(rows, i, 1), "t") ? ending : NULL;
    }
    return ending != NULL ? ingot_format(scope, "%s%s", files->pattern, ending) : NULL;
}

/* A folder that has a file both packed and unpacked would give its rows twice. */
static ingot_status refuse_packed_copies(ingot_scope *scope, const ingot_value *source,
                                         const ingot_names *names)
{
    ingot_map *seen = ingot_new_map(scope);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        const char *dot = strrchr(name, '.');
        const bool is_packed = dot != NULL && ingot_word_in(dot, ".gz .zst");
        const char *plain = is_packed ? ingot_copy_bytes(scope, name, (size_t)(dot - name)) : name;
        const char *twin = ingot_map_get(scope, seen, plain);
        if (twin != NULL) {
            ingot_fail_at(scope, ingot_place_of(source, "path"), "invalid_source",
                          "\"%s\" and \"%s\" may hold the same rows", twin, name);
            return ingot_hint(scope,
                              "remove one, or make the `path` a pattern, such as \"%s/**/*%s\"",
                              ingot_get_text(source, "path", ""), strrchr(plain, '.'));
        }
        ingot_map_put(scope, seen, plain, name);
    }
    return INGOT_OK;
}

static ingot_status list_files(ingot_connection *connection, const char *path,
                               const ingot_value *source, ingot_value **listing)
{
    ingot_scope *scope = connection->scope;
    const duckdb_files files = find_files(scope, path, source);
    const ingot_rows *rows = NULL;
    ingot_names names = {0};
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope, "SELECT substr(file, length(%L) + 1), %s FROM glob(%L) ORDER BY 1",
                  files.root, duckdb_is_data_file(scope, &files, "file"), files.pattern),
        &rows));
    for (size_t i = 0; i < rows->count; i++) {
        if (ingot_equal(ingot_cell(rows, i, 1), "t")) {
            INGOT_PUSH(scope, names, ingot_cell(rows, i, 0));
        }
    }
    INGOT_TRY(files.endings != NULL ? refuse_packed_copies(scope, source, &names) : INGOT_OK);
    *listing = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, *listing, "format", files.format);
    ingot_put(scope, *listing, "files", ingot_new_names(scope, &names));
    if (names.count == 0) {
        return INGOT_OK;
    }
    const char *pattern = find_exact_pattern(scope, &files, rows, names.items[0]);
    ingot_put_text(scope, *listing, "pattern", pattern);
    if (pattern == NULL || !ingot_equal(files.format, "parquet")) {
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
