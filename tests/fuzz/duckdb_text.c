/* Any text as a statement for DuckDB, as the name of a type, and as one of its errors. */
#include <stdlib.h>

#include "catalog/types.h"
#include "plugin/toolkit.h"
#include "session/error.h"
#include "session/rewrite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    const char *text = ingot_copy_bytes(scope, (const char *)data, size);
    const ingot_names parameters = {(const char *[]){"it's", NULL}, 2, 0};
    const duckdb_rewriting rewriting = duckdb_rewrite(scope, text, &parameters, "w");

    /* A parameter's value is never a way to start another statement. */
    if (duckdb_split(scope, rewriting.sql).count > duckdb_split(scope, text).count ||
        duckdb_original_offset(&rewriting, strlen(rewriting.sql)) != strlen(text)) {
        abort();
    }
    duckdb_convert(scope, "value", text);
    ingot_set_error(scope, INGOT_NOWHERE, "database_error", text);
    duckdb_explain(scope, text);
    ingot_close_scope(scope);
    return 0;
}
