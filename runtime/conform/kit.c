#include "conform/kit.h"

#include "base/signals.h"
#include "conform/scenarios.h"

static ingot_status run_scenario(lab *self, const scenario *which, const kit_request *request)
{
    self->remark = NULL;
    ingot_status status = lab_reset(self);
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

static ingot_status run_scenarios(lab *self, const kit_request *request)
{
    /* Builds that fail here fail again in the scenarios, which say why. */
    const ingot_status calibrated = lab_calibrate(self);
    INGOT_TRY(calibrated == INGOT_FAILED ? INGOT_OK : calibrated);
    for (const scenario *which = scenarios; which->name != NULL; which++) {
        INGOT_TRY(run_scenario(self, which, request));
    }
    return INGOT_OK;
}

ingot_status kit_run(ingot_scope *scope, const kit_request *request, diagnostics *found)
{
    /* The pool looks into the lab until the scope closes. */
    lab *self = INGOT_NEW(scope, lab);
    signals_defer(true);
    ingot_status status = lab_open(scope, request, self, found);
    if (status == INGOT_OK) {
        status = run_scenarios(self, request);
    }
    lab_close(self);
    signals_defer(false);
    return status;
}
