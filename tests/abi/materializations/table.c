/* old_table: the rows from id `least` on, made anew by each build. It uses the ctx's services. */
#include "calls.h"

static ingot_status look_around(ingot_ctx *ctx)
{
    ingot_columns columns = {0};
    ingot_findings findings = {0};
    const ingot_relation *found = NULL;
    const char *reason = NULL;
    INGOT_TRY(SERVICE(describe)(ctx, NULL, &columns));
    INGOT_TRY(SERVICE(find_shadow)(ctx, &found));
    EXPECT(found == NULL && !SERVICE(cancelled)(ctx));
    if (ctx->existing == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(SERVICE(inspect)(ctx, OWN(ctx->destination), &found));
    INGOT_TRY(SERVICE(compare)(ctx, OWN(found), &findings));
    EXPECT(findings.count == columns.count - found->columns.count);
    INGOT_TRY(SERVICE(needs_rebuild)(ctx, &reason));
    EXPECT(reason == NULL && SERVICE(may_capture)(ctx, OWN(found)));
    return INGOT_OK;
}

static ingot_status render(ingot_ctx *ctx, const char **sql)
{
    ingot_scope *scope = ctx->scope;
    ingot_value *filters = SHORTEN(scope, ingot_new_value(scope, INGOT_MAPPING));
    ingot_put_text(scope, filters, "raw",
                   ingot_sql(scope, "id >= %D", ingot_get_integer(ctx->options, "least", 0)));
    return SERVICE(render)(ctx, INGOT_MAKE(scope, ingot_rendering, .filters = filters), sql);
}

static ingot_status stage_and_discard(ingot_ctx *ctx, void *sql)
{
    const ingot_relation *scratch = NULL;
    const ingot_relation *inspected = NULL;
    INGOT_TRY(SERVICE(stage)(ctx, sql, INGOT_RAW | INGOT_DELTA, &scratch));
    INGOT_TRY(SERVICE(inspect)(ctx, OWN(scratch), &inspected));
    EXPECT(ingot_find_column(&inspected->columns, "label") != NULL);
    return SERVICE(discard)(ctx, OWN(scratch));
}

/* The entry `power` doubles with each build. */
static ingot_status keep_state(ingot_ctx *ctx)
{
    ingot_scope *scope = ctx->scope;
    const int64_t before = ingot_get_integer(SERVICE(state)(ctx), "power", 1);
    ingot_value *argument = SHORTEN(scope, ingot_new_integer(scope, before));
    ingot_value *power = NULL;
    INGOT_TRY(SERVICE(call_function)(ctx, "twice", &(ingot_values){&argument, 1, 0}, &power));
    SERVICE(set_state)(ctx, "power", SHORTEN(scope, power));

    INGOT_TRY(SERVICE(begin)(ctx, 0));
    SERVICE(set_state)(ctx, "power", NULL);
    SERVICE(rollback)(ctx);
    SERVICE(report)(ctx, "power", SHORTEN(scope, ingot_get(SERVICE(state)(ctx), "power")));
    return INGOT_OK;
}

ingot_status materialize_table(ingot_ctx *ctx)
{
    const char *sql = NULL;
    const ingot_relation *staged = NULL;
    ingot_audit_results results = {0};
    INGOT_TRY(use_toolkit(ctx));
    INGOT_TRY(use_connection(ctx));
    INGOT_TRY(look_around(ctx));
    INGOT_TRY(render(ctx, &sql));
    INGOT_TRY(SERVICE(scoped)(ctx, stage_and_discard, (void *)sql));
    INGOT_TRY(keep_state(ctx));

    SERVICE(progress)(ctx, "staging", 0, 1);
    INGOT_TRY(SERVICE(stage)(ctx, sql, 0, &staged));
    INGOT_TRY(CTX(run_audits)(ctx, OWN(staged), &results));
    EXPECT(results.count == 1 && results.items[0]->outcome == INGOT_AUDIT_PASS);
    SERVICE(set_audited)(ctx, true);
    SERVICE(log)(ctx, INGOT_LOG_INFO, "from the ctx");
    return SERVICE(promote)(ctx, OWN(staged), 0);
}
