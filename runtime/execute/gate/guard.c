#include "execute/gate/guard.h"

#include "compile/placement.h"
#include "state/ownership.h"
#include "state/records.h"
#include "state/working.h"

static attempt attempt_of(const job *self, const node *asker, intent wanted)
{
    return (attempt){.compiled = self->run->compiled,
                     .endpoint = self->node->endpoint,
                     .asker = asker,
                     .intent = wanted,
                     .options = &self->run->options};
}

ingot_status guard_destination(job *self, intent wanted)
{
    attempt what = attempt_of(self, self->node, wanted);
    if (self->found_absent || self->ctx.existing == NULL) {
        return INGOT_OK;
    }
    what.relation = self->ctx.existing;
    what.record = self->ledger->record;
    return protection_require(self->ctx.adapter, &what);
}

ingot_status guard_relation(job *self, const node *asker, ingot_connection *connection,
                            const ingot_relation *named, intent wanted)
{
    ingot_scope *scope = connection->scope;
    attempt what = attempt_of(self, asker, wanted);
    if (named->schema == NULL || working_is_named(named)) {
        return INGOT_OK;
    }
    if (connection != self->ctx.adapter) {
        what.endpoint = self->node->engine;
    } else if (asker == self->node && ownership_is_at(asker, named)) {
        return guard_destination(self, wanted);
    }
    ingot_relation *inspected = ingot_new_relation(scope, named->schema, named->name);
    ingot_records records = {0};
    ingot_value *record = NULL;
    INGOT_TRY(connection->engine->inspect(connection, &(ingot_relations){&inspected, 1, 0}));
    INGOT_TRY(connection->engine->read_records(connection, NULL, inspected, &records));
    INGOT_TRY(state_parse(scope, &records, RECORD_DESTINATION, &record));
    protection_note_found(scope, record, &records, inspected);
    what.relation = inspected;
    what.record = record;
    return protection_require(connection, &what);
}

ingot_status guard_move(job *self, const ingot_relation *inspected)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    const bool is_settled =
        inspected->kind != INGOT_ABSENT &&
        (state_is_ours(self->ledger->record, self->ctx.settings) || self->run->options.adopt);
    if (is_settled || (model->traits & (INGOT_ACCUMULATES | INGOT_KEEPS_HISTORY)) == 0) {
        return INGOT_OK;
    }
    const ingot_names schemas =
        placement_former_schemas(scope, self->run->compiled->project, model);
    for (size_t i = 0; i < schemas.count; i++) {
        const ingot_relation *former =
            ingot_new_relation(scope, schemas.items[i], model->relation->name);
        INGOT_TRY(guard_relation(self, model, self->ctx.adapter, former, INTENT_LEAVE));
    }
    return INGOT_OK;
}

ingot_status guard_operation(void *argument, ingot_connection *connection,
                             const ingot_relation *named, bool keeps_table)
{
    job *self = job_of(argument);
    return guard_relation(self, self->node, connection, named,
                          keeps_table ? INTENT_REFILL : INTENT_REPLACE);
}

ingot_status guard_may_rebuild(ingot_ctx *ctx)
{
    return guard_destination(job_of(ctx), INTENT_REPLACE);
}
