#include "services/write/differences.h"

#include "services/write/keys.h"

ingot_columns differences_columns(ingot_scope *scope, const ingot_columns *stored,
                                  const ingot_columns *given)
{
    ingot_columns compared = {0};
    for (size_t i = 0; i < stored->count; i++) {
        const ingot_column *column = stored->items[i];
        const ingot_column *source = ingot_find_column(given, column->name);
        const int32_t family = source != NULL ? ingot_scalar_family(source) : INGOT_FAMILY_OTHER;
        if (ingot_scalar_family(column) == INGOT_FAMILY_DECIMAL &&
            (family == INGOT_FAMILY_DECIMAL || family == INGOT_FAMILY_INTEGER)) {
            ingot_column *narrower = INGOT_CLONE(scope, ingot_column, source);
            narrower->name = column->name;
            column = narrower;
        }
        INGOT_PUSH(scope, compared, column);
    }
    return compared;
}

ingot_names differences_terms(ingot_ctx *ctx, const ingot_columns *columns, const char *alias)
{
    ingot_scope *scope = ctx->scope;
    const ingot_adapter *engine = ctx->adapter->engine;
    ingot_names terms = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *column = columns->items[i];
        if (engine->distinguish == NULL) {
            INGOT_PUSH(scope, terms, keys_comparable(scope, column, alias));
            continue;
        }
        const ingot_names parts =
            engine->distinguish(scope, column, ingot_sql(scope, "%s.%I", alias, column->name));
        for (size_t part = 0; part < parts.count; part++) {
            INGOT_PUSH(scope, terms, parts.items[part]);
        }
    }
    return terms;
}

const char *differences_between(ingot_ctx *ctx, const ingot_columns *columns, const char *left,
                                const char *right)
{
    const ingot_names lefts = differences_terms(ctx, columns, left);
    const ingot_names rights = differences_terms(ctx, columns, right);
    ingot_buffer differs = ingot_new_buffer(ctx->scope);
    for (size_t i = 0; i < lefts.count && i < rights.count; i++) {
        ingot_separate(&differs, "\n    OR ");
        ingot_append_sql(&differs, "(%s IS DISTINCT FROM %s)", lefts.items[i], rights.items[i]);
    }
    return lefts.count == 0 ? "FALSE" : ingot_sql(ctx->scope, "(%s)", differs.text);
}

ingot_columns differences_common(ingot_scope *scope, const ingot_columns *stored,
                                 const ingot_columns *given)
{
    ingot_columns common = {0};
    for (size_t i = 0; i < stored->count; i++) {
        const ingot_column *present = stored->items[i];
        const ingot_column *incoming = ingot_find_column(given, present->name);
        if (incoming != NULL) {
            INGOT_PUSH(scope, common,
                       ingot_equal(present->type, incoming->type)
                           ? present
                           : INGOT_MAKE(scope, ingot_column, .name = present->name,
                                        .type = ingot_sql(scope, "%{varchar}"),
                                        .family = INGOT_FAMILY_TEXT));
        }
    }
    return common;
}

const char *differences_outputs(ingot_scope *scope, const ingot_columns *common,
                                const ingot_columns *own)
{
    ingot_buffer outputs = ingot_new_buffer(scope);
    for (size_t i = 0; i < common->count; i++) {
        const ingot_column *shared = common->items[i];
        const ingot_column *column = ingot_find_column(own, shared->name);
        ingot_append_sql(
            &outputs, ingot_equal(column->type, shared->type) ? ", %I" : ", CAST(%I AS %{varchar})",
            column->name);
        ingot_append_sql(&outputs, " AS %I", shared->name);
    }
    return outputs.text;
}
