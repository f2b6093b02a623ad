#include "execute/query/evolution.h"

#include "checks/columns.h"

static ingot_status refuse_changes(ingot_ctx *ctx, const ingot_relation *table,
                                   const ingot_columns *incoming)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer changes = ingot_new_buffer(scope);
    for (size_t i = 0; i < incoming->count; i++) {
        const ingot_column *column = incoming->items[i];
        const ingot_column *present = columns_counterpart(&table->columns, column, incoming);
        if (present == NULL) {
            ingot_separate(&changes, "; ");
            ingot_append_format(&changes, "\"%s\" is new", column->name);
        } else if (!ingot_equal(present->type, column->type)) {
            ingot_separate(&changes, "; ");
            ingot_append_format(&changes, "\"%s\" was %s and is %s", column->name, present->type,
                                column->type);
        }
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        if (columns_counterpart(incoming, table->columns.items[i], &table->columns) == NULL) {
            ingot_separate(&changes, "; ");
            ingot_append_format(&changes, "\"%s\" is gone", table->columns.items[i]->name);
        }
    }
    if (changes.length == 0) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, ingot_place_of(ctx->options, "on_schema_change"), "schema_changed",
                  "the query's columns no longer match those of \"%s\": %s",
                  ingot_display(scope, table), changes.text);
    return ingot_hint(scope, "rebuild the table, or choose another `on_schema_change`");
}

static ingot_status plan_widening(ingot_ctx *ctx, const ingot_column *present,
                                  const ingot_column *incoming, ingot_alteration *alteration)
{
    ingot_scope *scope = ctx->scope;
    const char *type = ctx->adapter->engine->widen(scope, present, incoming);
    /* A float column keeps its type, since it can hold most decimals that people write. The write
     * fails on a decimal that it cannot hold. */
    if (type == NULL && present->family == INGOT_FAMILY_FLOAT &&
        incoming->family == INGOT_FAMILY_DECIMAL) {
        return INGOT_OK;
    }
    if (type == NULL) {
        ingot_fail(scope, "incompatible_type",
                   "column \"%s\" of \"%s\" is %s, and the query now gives %s", present->name,
                   ingot_display(scope, alteration->table), present->type, incoming->type);
        ingot_detail(scope, "no type holds all values of both");
        return ingot_hint(scope,
                          "cast it to %s in the query, or rebuild the table; if it is read from a "
                          "file, add {name: %s, type: %s} to the `columns` of that seed or source",
                          present->type, ingot_to_json(scope, ingot_new_text(scope, present->name)),
                          ingot_to_json(scope, ingot_new_text(scope, present->type)));
    }
    if (!ingot_equal(type, present->type)) {
        const bool like_incoming = ingot_equal(type, ingot_base_type(incoming)) ||
                                   ingot_scalar_family(present) == INGOT_FAMILY_INTEGER;
        ingot_column *widened =
            INGOT_CLONE(scope, ingot_column, like_incoming ? incoming : present);
        widened->name = present->name;
        widened->type = widened->base_type = type;
        INGOT_PUSH(scope, alteration->retype, widened);
    }
    return INGOT_OK;
}

static bool changes_anything(const ingot_alteration *alteration)
{
    return alteration->add.count + alteration->drop.count + alteration->retype.count > 0;
}

ingot_status evolution_plan(ingot_ctx *ctx, const ingot_relation *table,
                            const ingot_columns *incoming, uint32_t policy,
                            ingot_alteration *alteration)
{
    ingot_scope *scope = ctx->scope;
    *alteration = (ingot_alteration){.size = sizeof *alteration, .table = table};
    if (policy & INGOT_REFUSE_CHANGES) {
        return refuse_changes(ctx, table, incoming);
    }

    for (size_t i = 0; i < incoming->count; i++) {
        const ingot_column *column = incoming->items[i];
        const ingot_column *present = columns_counterpart(&table->columns, column, incoming);
        if (present == NULL && (policy & INGOT_ADD_COLUMNS)) {
            ingot_column *added = INGOT_CLONE(scope, ingot_column, column);
            added->not_null = false;
            INGOT_PUSH(scope, alteration->add, added);
        } else if (present != NULL && (policy & INGOT_WIDEN_COLUMNS) &&
                   !ingot_equal(present->type, column->type)) {
            INGOT_TRY(plan_widening(ctx, present, column, alteration));
        }
    }
    for (size_t i = 0; i < table->columns.count && (policy & INGOT_DROP_COLUMNS); i++) {
        if (columns_counterpart(incoming, table->columns.items[i], &table->columns) == NULL) {
            INGOT_PUSH(scope, alteration->drop, table->columns.items[i]->name);
        }
    }

    const ingot_adapter *engine = ctx->adapter->engine;
    if (changes_anything(alteration) && engine->alter == NULL) {
        ingot_status status = refuse_changes(ctx, table, incoming);
        ingot_hint(scope, "adapter \"%s\" cannot alter columns: replace the table", engine->name);
        return status;
    }
    return INGOT_OK;
}

ingot_status evolution_apply(ingot_ctx *ctx, const ingot_alteration *alteration)
{
    return changes_anything(alteration) ? ingot_alter(ctx, alteration) : INGOT_OK;
}

ingot_columns evolution_result(ingot_scope *scope, const ingot_alteration *alteration)
{
    const ingot_columns *present = &alteration->table->columns;
    ingot_columns result = {0};
    for (size_t i = 0; i < present->count; i++) {
        const ingot_column *retyped =
            columns_counterpart(&alteration->retype, present->items[i], present);
        if (!ingot_contains(&alteration->drop, present->items[i]->name)) {
            INGOT_PUSH(scope, result, retyped != NULL ? retyped : present->items[i]);
        }
    }
    for (size_t i = 0; i < alteration->add.count; i++) {
        INGOT_PUSH(scope, result, alteration->add.items[i]);
    }
    return result;
}

ingot_columns evolution_shared(ingot_scope *scope, const ingot_columns *table,
                               const ingot_columns *incoming)
{
    ingot_columns shared = {0};
    for (size_t i = 0; i < table->count; i++) {
        if (columns_counterpart(incoming, table->items[i], table) != NULL) {
            INGOT_PUSH(scope, shared, table->items[i]);
        }
    }
    return shared;
}

ingot_relation *evolution_query(ingot_scope *scope, const char *query, int64_t rows)
{
    return INGOT_MAKE(scope, ingot_relation, .name = "query", .kind = INGOT_QUERY, .query = query,
                      .sql = ingot_sql(scope, "%Q", query), .rows = rows);
}

ingot_status evolution_inspect(ingot_ctx *ctx, const ingot_relation *relation,
                               const ingot_relation **inspected)
{
    *inspected = relation;
    if (relation->columns.count > 0) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_inspect(ctx, relation, inspected));
    if (*inspected == NULL || (*inspected)->kind == INGOT_ABSENT) {
        return ingot_fail(ctx->scope, "missing_relation", "relation %s does not exist",
                          relation->sql);
    }
    return INGOT_OK;
}
