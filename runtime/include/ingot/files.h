/*
 * Sources that are files, since ABI 1.1.
 *
 * An engine that guesses a file's dialect and types misreads some files in silence. An adapter with
 * a file reader only finds the files. The host judges them, and gives the adapter a layout that
 * leaves nothing to guess. `path` and `source` are as for the adapter's `read_files`.
 *
 * A layout is a mapping:
 *
 *   format, files, version   what `list` gave
 *   listing       all that it gave
 *   copy          an absolute path. If present, the host has put the rows of all files there, in
 *                 UTF-8 and with every value as text, and the rest describes that file
 *   columns       for CSV and JSON, in order; see below
 *   folders       the columns that folders named key=value add, unless the files have one of that
 *                 name. The first such folder in a file's path gives the value, percent-encoded,
 *                 or __HIVE_DEFAULT_PARTITION__ for NULL
 *   longest_row   in bytes
 *   by_name       the files name their columns exactly as `columns` does
 *   delimiter, quote, has_breaks, quoted_nulls
 *                 for CSV, which is RFC 4180 with a header of one line. All rows end as that
 *                 does. Empty lines are no rows, and an empty field without quotes is NULL.
 *                 `has_breaks` says that a value holds a line break, and `quoted_nulls` that an
 *                 empty field in quotes is NULL too
 *   records       for JSON: "array", "lines" for one object on each line, or "sequence"
 *
 * A column is a mapping too:
 *
 *   name
 *   type          in standard SQL, which holds every value without loss; absent for text
 *   declared      `type` is the user's. The adapter may leave such a column as text, to be cast by
 *                 the host
 *   nulls         more texts that stand for NULL
 *   zoned         the text has an offset, and the TIMESTAMP is to be in UTC
 *   native        the JSON value is to be read as `type`, and not as text
 *   fields        the columns of a JSON object
 *   element       the column, with no name, of a JSON array's items
 */
#ifndef INGOT_FILES_H
#define INGOT_FILES_H

#include <ingot/adapter.h>

/* The last column of a copy. Where there are `folders`, it has the row's entry of `files`. */
#define INGOT_FILE_COLUMN "__ingot_file"

struct ingot_file_reader {
    size_t size;

    /* A mapping of `format` (csv, json or parquet); `files`, the paths that match, from the
     * project's root unless the source's own is absolute; and `version`, any text for `scan`. It
     * may have more keys. */
    ingot_status (*list)(ingot_connection *connection, const char *path, const ingot_value *source,
                         ingot_value **listing);
    /* A SELECT of the rows. One that is `stored`, as in a view, may run after the files have
     * changed: it must then give their new rows without loss, or fail. */
    const char *(*scan)(ingot_scope *scope, const char *path, const ingot_value *source,
                        const ingot_value *layout, bool stored);
};

#endif
