/* Any text as a query for PostgreSQL's parser or as DuckDB's parse tree, and the proof over it. */
#include <stdlib.h>

#include "adapters/duckdb/syntax/converter.h"
#include "adapters/postgres/syntax/converter.h"
#include "adapters/postgres/syntax/parse.h"
#include "plugin/toolkit.h"
#include "services/cursor/proof/proof.h"

static ingot_status parse(ingot_connection *connection, const char *query, ingot_value **tree)
{
    ingot_scope *scope = connection->scope;
    const ingot_value *select = NULL;
    ingot_value *serialized = NULL;
    *tree = ingot_new_value(scope, INGOT_MAPPING);
    if (ingot_from_json(scope, query, &serialized) == INGOT_OK) {
        const duckdb_converter converter = {scope, ingot_new_map(scope)};
        ingot_put(scope, *tree, "query", duckdb_convert_query(&converter, serialized));
        ingot_put_flag(scope, *tree, "reads_aliases", true);
    } else if (postgres_parse_select(scope, query, &select) == INGOT_OK) {
        const postgres_converter converter = {scope, query, ""};
        ingot_put(scope, *tree, "query", postgres_convert_query(&converter, select));
        ingot_put_flag(scope, *tree, "merges_first", true);
    } else {
        *tree = NULL;
    }
    return INGOT_OK;
}

static const ingot_column *new_column(ingot_scope *scope, const char *name, const char *type,
                                      int32_t family)
{
    return INGOT_MAKE(scope, ingot_column, .name = name, .type = type, .family = family);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    const ingot_column *columns[] = {
        new_column(scope, "t", "timestamp with time zone", INGOT_FAMILY_TIMESTAMP_TZ),
        new_column(scope, "d", "date", INGOT_FAMILY_DATE),
        new_column(scope, "n", "bigint", INGOT_FAMILY_INTEGER),
    };
    const ingot_columns listed = {columns, INGOT_COUNT(columns), 0};
    const ingot_adapter engine = {.size = sizeof engine, .parse = parse};
    ingot_connection connection = {.size = sizeof connection, .scope = scope, .engine = &engine};
    const char *query = ingot_copy_bytes(scope, (const char *)data, size);

    for (size_t cursor = 0; cursor < listed.count; cursor++) {
        mention mentions[] = {{"a", listed}, {"b", listed}};
        proof found = {.mentions = {mentions, INGOT_COUNT(mentions), 0}};
        proof_find(&connection, query, columns[cursor], &found);
        for (size_t i = 0; i < INGOT_COUNT(mentions); i++) {
            if (mentions[i].obstacle != NULL) {
                continue;
            }
            /* A filter grows with the query, and no faster. */
            proof_cursor_of(scope, &mentions[i], "value");
            if (strlen(proof_filter(scope, &mentions[i], "low", "high")) > 200000 + 200 * size) {
                abort();
            }
        }
    }
    ingot_close_scope(scope);
    return 0;
}
