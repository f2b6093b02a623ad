#include "tasks/tasks.h"

#include "tasks/audit.h"
#include "tasks/build.h"
#include "tasks/check.h"
#include "tasks/plan.h"
#include "tasks/query.h"

static bool is_audited(const node *candidate)
{
    return candidate->audits.count > 0;
}

static bool is_written_or_audited(const node *candidate)
{
    return node_is_written(candidate) || is_audited(candidate);
}

static ingot_status build_or_audit(job *self)
{
    return node_is_written(self->node) ? build_node(self) : audit_what_exists(self, AUDITS_FINAL);
}

static ingot_status audit_node(job *self)
{
    return audit_what_exists(self, AUDITS_ALL);
}

static bool always(const ingot_columns *shape)
{
    (void)shape;
    return true;
}

static bool has_columns(const ingot_columns *shape)
{
    return shape->count > 0;
}

const task build_task = {
    .name = "build",
    .verb = "built",
    .builds = true,
    .reads_state = true,
    .runs_audits = true,
    .applies_to = is_written_or_audited,
    .perform = build_or_audit,
};

const task audit_task = {
    .name = "audit",
    .verb = "audited",
    .runs_audits = true,
    .applies_to = is_audited,
    .perform = audit_node,
    .goes_on = always,
};

const task check_task = {
    .name = "check",
    .verb = "checked",
    .is_dry_run = true,
    .applies_to = is_written_or_audited,
    .perform = check_node,
    .goes_on = has_columns,
};

const task plan_task = {
    .name = "plan",
    .verb = "planned",
    .is_dry_run = true,
    .reads_state = true,
    .shows_action = true,
    .applies_to = node_is_written,
    .perform = plan_node,
};

const task query_task = {
    .name = "query",
    .verb = "queried",
    .applies_to = node_is_written,
    .perform = query_node,
};
