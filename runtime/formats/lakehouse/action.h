/* One action of a flowgroup: checked, with its tokens expanded and its files read. */
#pragma once

#include "formats/dialect/portable.h"
#include "formats/fusion.h"
#include "formats/lakehouse/reuse.h"
#include "formats/lakehouse/tokens.h"
#include "project/expectations.h"

typedef enum action_kind {
    ACTION_VIEW, /* a load or a transform, in SQL */
    ACTION_QUALITY,
    ACTION_WRITE,
    ACTION_TEST,
} action_kind;

typedef struct action action;
typedef INGOT_LIST(action *) action_list;

typedef struct flowgroup {
    const char *pipeline;
    const char *name;
    tokens tokens;
    ingot_values metadata; /* the columns that it and its presets select */
    action_list actions;
} flowgroup;

struct action {
    action_kind kind;
    const char *name;
    ingot_value *fields;
    ingot_value *target; /* a write's `write_target` */
    const flowgroup *flowgroup;
    piece *piece;
    bool passes_through; /* it reads its `source`, and has no query of its own */
    ingot_expectations rules;

    /* Later passes fill in the rest. */
    dialect_pair dialects;
    bool is_translated;      /* some of its SQL now suits that engine alone */
    const char *model;       /* that writes its table, or its quarantine */
    const piece *unfiltered; /* all the rows that a data_quality action reads */
    const action *fused;     /* the data_quality action whose rules a write takes over */
    bool is_shaped;
    ingot_value *carried; /* the operational metadata among its columns: from name to SQL */
    ingot_value *gates;   /* has the `audits` that every model made from it takes */
    const char *note;     /* for the plan of those models */
};

/* Adds the action to its flowgroup, or reports why not. `used` is NULL outside a template. */
void action_read(translation *self, flowgroup *owner, const used_template *used,
                 ingot_value *fields);

/* Returns the action that owns the piece, or NULL unless it is of this kind. */
static inline action *action_of(const piece *made, action_kind kind)
{
    action *owner = made->owner;
    return owner != NULL && owner->kind == kind && owner->piece == made ? owner : NULL;
}
