#include "conform/kit.h"

#include "base/signals.h"
#include "conform/scenarios.h"

static ingot_status run_scenario(harness *self, const scenario *which, const kit_request *request)
{
    self->remark = NULL;
    ingot_status status = harness_reset(self);
    if (status == INGOT_OK) {
        status = which->run(self);
    }
    if (status == INGOT_OK || status == INGOT_FAILED) {
        const kit_check check = {which->name, status == INGOT_OK,
                                 status == INGOT_OK ? self->remark : self->scope->error->message};
        request->checked(request->argument, &check);
        self->scope->error = NULL;
        return INGOT_OK;
    }
    return status;
}

static ingot_status run_scenarios(harness *self, const kit_request *request)
{
    /* Builds that fail here fail again in the scenarios, which say why. */
    const ingot_status calibrated = harness_calibrate(self);
    INGOT_TRY(calibrated == INGOT_FAILED ? INGOT_OK : calibrated);
    for (const scenario *which = scenarios; which->name != NULL; which++) {
        INGOT_TRY(run_scenario(self, which, request));
    }
    return INGOT_OK;
}

ingot_status kit_run(ingot_scope *scope, const kit_request *request, diagnostics *found)
{
    /* The harness is not on the stack, because the pool points into it until the scope closes. */
    harness *self = INGOT_NEW(scope, harness);
    signals_defer(true);
    ingot_status status = harness_open(scope, request, self, found);
    if (status == INGOT_OK) {
        status = run_scenarios(self, request);
    }
    harness_close(self);
    signals_defer(false);
    return status;
}
