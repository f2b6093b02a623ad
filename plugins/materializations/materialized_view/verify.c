#include "verify.h"

static const char differences_sql[] = "SELECT coalesce(sum(%{greatest}(-surplus, 0)), 0),\n"
                                      "    coalesce(sum(%{greatest}(surplus, 0)), 0)\n"
                                      "FROM (SELECT sum(ingot_side) AS surplus\n"
                                      "      FROM (SELECT %N, 1 AS ingot_side FROM %s\n"
                                      "            UNION ALL\n"
                                      "            SELECT %N, -1 FROM (%s) AS expected) AS sides\n"
                                      "      GROUP BY %s) AS balances";

/* The rows that the view should hold: with declared types, and without those that rules drop. */
static const char *expected_sql(ingot_ctx *ctx, const ingot_columns *columns)
{
    ingot_buffer typed = ingot_new_buffer(ctx->scope);
    ingot_buffer sql = ingot_new_buffer(ctx->scope);
    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *column = columns->items[i];
        const ingot_column *declared = ingot_find_column(&ctx->declared_columns, column->name);
        ingot_separate(&typed, ", ");
        ingot_append_sql(&typed,
                         declared != NULL && declared->type != NULL ? "CAST(%I AS %s) AS %I" : "%I",
                         column->name, column->type, column->name);
    }
    ingot_append_sql(&sql, "SELECT * FROM (SELECT %s FROM %Q AS model) AS %I WHERE true",
                     typed.text, ctx->sql, ctx->destination->name);
    for (size_t i = 0; i < ctx->expectations.count; i++) {
        if (ctx->expectations.items[i]->action == INGOT_EXPECT_DROP) {
            ingot_append_sql(&sql, " AND %Q", ctx->expectations.items[i]->expression);
        }
    }
    return sql.text;
}

/* What to group by, so that values which compare equal but are stored differently stay apart. */
static const char *stored_form(ingot_ctx *ctx, const ingot_column *column)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    const char *value = ingot_sql(ctx->scope, "sides.%I", column->name);
    if (engine->distinguish == NULL) {
        return column->lacks_equality ? ingot_sql(ctx->scope, "CAST(%s AS %{text})", value) : value;
    }
    const ingot_names parts = engine->distinguish(ctx->scope, column, value);
    return ingot_join(ctx->scope, &parts, ", ");
}

bool verify_is_asked(const ingot_ctx *ctx)
{
    return ingot_get_boolean(ctx->arguments, "verify", false);
}

ingot_status verify_if_asked(ingot_ctx *ctx, const ingot_relation *stored)
{
    ingot_scope *scope = ctx->scope;
    ingot_columns columns = {0};
    ingot_buffer compared = ingot_new_buffer(scope);
    const ingot_rows *differences = NULL;
    if (!verify_is_asked(ctx)) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_describe(ctx, NULL, &columns));
    for (size_t i = 0; i < columns.count; i++) {
        const ingot_column *column = columns.items[i];
        ingot_separate(&compared, ", ");
        ingot_append(&compared, stored_form(ctx, column));
    }
    const ingot_names names = ingot_column_names(scope, &columns);
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope, differences_sql, &names, stored->sql, &names,
                                    expected_sql(ctx, &columns), compared.text),
                          &differences));

    const char *missing = ingot_cell(differences, 0, 0);
    const char *extra = ingot_cell(differences, 0, 1);
    const bool same = ingot_equal(missing, "0") && ingot_equal(extra, "0");
    ingot_report(ctx, "verified", ingot_new_boolean(scope, same));
    if (same) {
        return INGOT_OK;
    }
    ingot_fail(scope, "verification_failed", "\"%s\" differs from its query: %s missing, %s extra",
               ctx->model, missing, extra);
    return ingot_hint(scope, "--full-refresh rebuilds it; if it then still differs, the query is "
                             "not deterministic, as a sum of floating-point numbers is not");
}
