#include "services/changes/services.h"

#include "services/changes/cause.h"
#include "services/changes/loss.h"
#include "services/changes/reach_back.h"
#include "services/changes/recheck.h"
#include "services/changes/write_log.h"

static void mark_rebuild(ingot_ctx *ctx)
{
    job_of(ctx)->rebuilds = true;
}

const ingot_change_services change_services = {
    .size = sizeof change_services,
    .find = cause_find,
    .find_reach = reach_back_find,
    .find_loss = loss_find,
    .compare_stored = recheck_stored,
    .publish_window = write_log_publish,
    .mark_rebuild = mark_rebuild,
};
