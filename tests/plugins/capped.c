/* Has flags of its own, and takes part in `ingot refresh` and `ingot watermark`. */
#include <ingot/plugin.h>

static ingot_status materialize(ingot_ctx *ctx)
{
    const ingot_value *watermark = ingot_get(ingot_get(ingot_state(ctx), "watermarks"), ctx->model);
    const char *sql = ingot_sql(ctx->scope,
                                "SELECT id, CAST(%L AS TEXT) AS stamp FROM %Q AS model "
                                "WHERE id > CAST(%L AS INTEGER) ORDER BY id LIMIT %D",
                                ingot_get_text(ctx->arguments, "stamp", "none"), ctx->sql,
                                ingot_get_text(watermark, "value", "0"),
                                ingot_get_integer(ctx->arguments, "row_limit", 100));
    const ingot_relation *staged = NULL;
    INGOT_TRY(ingot_stage(ctx, sql, &staged));
    return ingot_audit_and_promote(ctx, staged);
}

static ingot_status validate(ingot_definition *model)
{
    model->watermark_column = "id";
    return INGOT_OK;
}

static const ingot_flag flags[] = {
    INGOT_FLAG("row-limit", INGOT_FLAG_COUNT, .value = "N", .help = "keep only the first rows",
               .traits = INGOT_FOR_BUILD | INGOT_FOR_REFRESH | INGOT_CHOOSES_ROWS),
    INGOT_FLAG("stamp", INGOT_FLAG_TEXT, .traits = INGOT_FOR_BUILD),
    INGOT_END_OF_FLAGS,
};

static const ingot_materialization capped = {
    .size = sizeof capped,
    .name = "capped",
    .traits = INGOT_REFRESHABLE,
    .needs = INGOT_CAN_QUERY,
    .materialize = materialize,
    .validate = validate,
    .flags = flags,
};

static const ingot_materialization *const materializations[] = {&capped, NULL};

INGOT_PLUGIN(.name = "capped", .materializations = materializations)
