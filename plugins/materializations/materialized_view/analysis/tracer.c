/* Numbering the stages and the fields of a lineage as they are made. */
#include "analysis/tracer.h"

stage *tracer_open_stage(tracer *self, stage_kind kind)
{
    stage *opened = INGOT_NEW(self->scope, stage);
    *opened = (stage){.kind = kind, .first = self->fields.count, .complete = true, .rows = -1};
    INGOT_PUSH(self->scope, self->fields, NULL);
    return opened;
}

void tracer_close_stage(tracer *self, stage *closed)
{
    closed->end = self->fields.count;
    if (closed->left != NULL) {
        closed->rows = closed->left->rows;
    }
    if (closed->right != NULL && closed->right->rows > closed->rows) {
        closed->rows = closed->right->rows;
    }
}

field *tracer_add_field(tracer *self, stage *owner, const char *name, key_rank rank)
{
    field *added = INGOT_NEW(self->scope, field);
    *added = (field){.number = self->fields.count, .name = name, .rank = rank};
    added->alias = ingot_format(self->scope, "c%zu", added->number);
    INGOT_PUSH(self->scope, self->fields, added);
    INGOT_PUSH(self->scope, owner->fields, added);
    return added;
}

void rename_fields(const stage *renamed, ingot_values names)
{
    for (size_t i = 0; i < names.count && i < renamed->fields.count; i++) {
        renamed->fields.items[i]->name = syntax_string(names.items[i]);
    }
}
