#include "sources.h"

#include <fnmatch.h>
#include <sys/stat.h>

/* Guessing from the first rows alone would round or refuse a later one. */
#define WHOLE_FILE ", sample_size = -1"

static const struct file_format {
    const char *name;
    const char *endings; /* a pattern */
    const char *options;
} formats[] = {
    {"csv", "*.@(csv|tsv)?(.gz|.zst)", WHOLE_FILE},
    {"json", "*.@(json|jsonl|ndjson)?(.gz|.zst)", WHOLE_FILE},
    {"parquet", "*.@(parquet|pq)", ""},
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

/* The host casts a typed column, and must start from what the file says: a guess of DOUBLE would
 * already have turned 1.10 into 1.1. */
static const char *typed_as_text(ingot_scope *scope, const ingot_value *source)
{
    const ingot_value *columns = ingot_get(source, "columns");
    ingot_buffer types = ingot_new_buffer(scope);

    for (size_t i = 0; columns != NULL && i < columns->items.count; i++) {
        const char *name = ingot_get_text(columns->items.items[i], "name", NULL);
        if (name != NULL && ingot_get(columns->items.items[i], "type") != NULL) {
            ingot_separate(&types, ", ");
            ingot_append_sql(&types, "%L: 'VARCHAR'", name);
        }
    }
    return types.length > 0 ? ingot_sql(scope, ", types = {%s}", types.text) : "";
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

/* The part of `path` that the source does not write itself: the project's root, or nothing. */
static const char *find_root(ingot_scope *scope, const char *path, const ingot_value *source)
{
    const char *written = ingot_get_text(source, "path", path);
    const size_t length = strlen(path) > strlen(written) ? strlen(path) - strlen(written) : 0;
    return ingot_copy_bytes(scope, path, ingot_equal(path + length, written) ? length : 0);
}

ingot_status duckdb_read_files(ingot_scope *scope, const char *path, const ingot_value *source,
                               const char **query)
{
    const char *named = ingot_get_text(source, "format", NULL);
    const struct file_format *format = find_format(path, named);
    struct stat status;

    if (format == NULL) {
        ingot_fail_at(scope, ingot_place_of(source, named != NULL ? "format" : "path"),
                      "invalid_source", "cannot read \"%s\" as a source",
                      ingot_get_text(source, "path", path));
        return ingot_hint(scope, "name files that end in .csv, .json or .parquet, as in "
                                 "data/*.parquet, or give one of those as `format`");
    }
    const char *root = find_root(scope, path, source);
    const char *written = path + strlen(root);
    const char *pattern =
        stat(path, &status) == 0 && S_ISDIR(status.st_mode)
            ? duckdb_pattern_under(scope, path, ingot_format(scope, "/**/*.%s", format->name))
            : duckdb_pattern_under(scope, root, written);
    /* DuckDB would take a folder such as env=prod above the project for a column. */
    const bool misleads = strchr(root, '=') != NULL && strchr(written, '=') == NULL;

    *query = ingot_sql(scope, "SELECT * FROM read_%s(%L, union_by_name = true%s%s%s)", format->name,
                       pattern, misleads ? ", hive_partitioning = false" : "", format->options,
                       ingot_equal(format->name, "csv") ? typed_as_text(scope, source) : "");
    return INGOT_OK;
}
