#include "citus/header.h"

const ingot_option citus_header_options[] = {
    INGOT_OPTION("distributed_by", INGOT_OPTION_TEXT,
                 .help = "On Citus, the column whose hash spreads the rows over the workers."),
    INGOT_OPTION("colocate_with", INGOT_OPTION_TEXT,
                 .help = "On Citus, a distributed model whose shards this one's lie beside."),
    INGOT_OPTION("reference_table", INGOT_OPTION_BOOLEAN,
                 .help = "On Citus, keep a whole copy on every node."),
    INGOT_END_OF_OPTIONS,
};

postgres_distribution citus_declared_distribution(const ingot_value *header)
{
    return (postgres_distribution){ingot_get_boolean(header, "reference_table", false),
                                   ingot_get_text(header, "distributed_by", NULL)};
}

/* Each worker sees only its own rows, so a key is unique only if it decides the worker. */
static ingot_status check_key(ingot_scope *scope, const ingot_value *mapping, const char *key,
                              const char *column)
{
    const ingot_names names = ingot_get_names(scope, mapping, key);
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i] == NULL || strcasecmp(names.items[i], column) == 0) {
            return INGOT_OK;
        }
    }
    if (names.count == 0) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, ingot_place_of(mapping, key), "invalid_distribution",
                  "the unique key (%s) leaves out the distribution column \"%s\"",
                  ingot_join(scope, &names, ", "), column);
    return ingot_hint(scope, "add \"%s\" to the key, or distribute by one of the key's columns",
                      column);
}

static ingot_status check_keys(ingot_scope *scope, const ingot_value *header, const char *column)
{
    const ingot_value *indexes = ingot_get(header, "indexes");
    INGOT_TRY(check_key(scope, header, "unique_key", column));
    INGOT_TRY(check_key(scope, ingot_get(header, "write_strategy"), "key_columns", column));
    for (size_t i = 0; indexes != NULL && i < indexes->items.count; i++) {
        if (ingot_get_boolean(indexes->items.items[i], "unique", false)) {
            INGOT_TRY(check_key(scope, indexes->items.items[i], "columns", column));
        }
    }
    return INGOT_OK;
}

static ingot_status refuse_key(ingot_scope *scope, const ingot_value *header, const char *key,
                               const char *problem, const char *remedy)
{
    ingot_fail_at(scope, ingot_place_of(header, key), "invalid_distribution", "%s %s", key,
                  problem);
    return ingot_set_hint(scope, remedy);
}

ingot_status citus_check_header(ingot_scope *scope, const ingot_value *header)
{
    const postgres_distribution declared = citus_declared_distribution(header);
    if (declared.replicated && declared.column != NULL) {
        return refuse_key(scope, header, "reference_table",
                          "cannot be combined with distributed_by", "keep one of the two");
    }
    if (declared.column == NULL && ingot_get(header, "colocate_with") != NULL) {
        return refuse_key(scope, header, "colocate_with", "needs distributed_by",
                          "name the column that the two models are joined on");
    }
    if (citus_is_on_workers(&declared) && ingot_is(header, "storage", "native")) {
        return refuse_key(scope, header, declared.replicated ? "reference_table" : "distributed_by",
                          "cannot apply to a native materialized view", "remove `storage native`");
    }
    return declared.column == NULL ? INGOT_OK : check_keys(scope, header, declared.column);
}
