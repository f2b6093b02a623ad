#include "execute/gate/conformance.h"

#include "checks/contract.h"
#include "checks/rules.h"
#include "execute/query/describe.h"

/* The columns that the materialization adds to the query's, such as a snapshot's own. */
static ingot_status find_added(job *self, ingot_columns *added)
{
    const ingot_materialization *policy = self->node->materialization;
    ingot_columns shaped = {self->columns.items, self->columns.count, 0};
    if (policy == NULL || policy->shape == NULL || !self->node->contract_enforced) {
        return INGOT_OK;
    }
    if (shaped.count == 0) {
        INGOT_TRY(describe_own_query(self, &shaped));
    }
    const size_t own = shaped.count;
    INGOT_TRY(describe_shape(self, &shaped));
    *added = (ingot_columns){shaped.items + own, shaped.count - own, 0};
    return INGOT_OK;
}

/* Staging may settle on another type than the declared one names, as for a bare NUMERIC. */
static ingot_status find_wanted_types(job *self, const ingot_columns *actual, ingot_columns *wanted)
{
    const node *model = self->node;
    INGOT_TRY(resolve_types(self, self->ctx.adapter, model->endpoint, &model->columns, wanted));
    for (size_t i = 0; i < wanted->count; i++) {
        const ingot_column *staged = ingot_find_column(&self->columns, wanted->items[i]->name);
        const ingot_column *present = ingot_find_column(actual, wanted->items[i]->name);
        if (staged != NULL && present != NULL && ingot_equal(staged->type, present->type)) {
            ingot_column *settled = INGOT_CLONE(self->ctx.scope, ingot_column, wanted->items[i]);
            settled->type = NULL;
            wanted->items[i] = settled;
        }
    }
    return INGOT_OK;
}

/* An engine may forget a declared length, as of VARCHAR(2), which only staging then enforces. */
static bool hides_limits(const ingot_columns *declared, const ingot_columns *resolved)
{
    for (size_t i = 0; i < declared->count; i++) {
        const char *type = resolved->items[i]->type;
        if (type != NULL && strchr(type, '(') == NULL && strchr(declared->items[i]->type, '(')) {
            return true;
        }
    }
    return false;
}

ingot_status conformance_check_columns(job *self, const char *from, bool *needs_casts)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    ingot_columns actual = {0};
    ingot_columns added = {0};
    ingot_columns judged = {0};
    ingot_columns wanted = {0};
    diagnostics found = {0};
    if (model->columns.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(describe_relation(self, self->ctx.adapter, from, &actual));
    INGOT_TRY(find_added(self, &added));
    for (size_t i = 0; i < actual.count; i++) {
        const char *name = actual.items[i]->name;
        if (ingot_find_column(&added, name) == NULL ||
            ingot_find_column(&model->columns, name) != NULL) {
            INGOT_PUSH(scope, judged, actual.items[i]);
        }
    }
    if (!contract_check_names(scope, model, &judged, &found)) {
        return job_fail_with(self, &found);
    }
    INGOT_TRY(find_wanted_types(self, &judged, &wanted));
    const bool has_types = contract_check_types(scope, model, &wanted, &judged, &found);
    if (needs_casts != NULL && judged.count == actual.count) {
        *needs_casts = !has_types || hides_limits(&model->columns, &wanted);
        return INGOT_OK;
    }
    if (has_types) {
        return INGOT_OK;
    }
    job_fail_with(self, &found);
    return ingot_hint(scope, "cast it in the query, or have the materialization stage its rows");
}

ingot_status conformance_check_nulls(job *self, const char *from)
{
    ingot_scope *scope = self->ctx.scope;
    /* Expectations judge the query's rows as they are staged, and have been counted there. */
    node model = *self->node;
    model.expectations = (ingot_expectations){0};
    ingot_columns columns = {0};
    const ingot_rows *counts = NULL;
    if (rules_scan(scope, &model, &model.expectations, &columns, from) == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(describe_relation(self, self->ctx.adapter, from, &columns));
    INGOT_TRY(ingot_query(self->ctx.adapter,
                          rules_scan(scope, &model, &model.expectations, &columns, from), &counts));
    return rules_judge(scope, &model, counts);
}
