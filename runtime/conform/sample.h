/*
 * The projects that the kit builds, made in memory from the user's.
 *
 * The model under test writes to one scratch schema. All that it reads is built once into another,
 * and its first input is replaced by a table there whose rows the kit can change.
 */
#pragma once

#include "conform/kit.h"

#define SAMPLE_ALL_ROWS "ingot_kit_all_rows"
#define SAMPLE_LIVE_ROWS "ingot_kit_live_rows"

typedef struct sample {
    const kit_request *request;
    project project; /* shared by every compilation, so that one pool serves them all */
    const char *schema;
    const char *input_schema;
    definition_list definitions; /* moved to the scratch schemas */
    const definition *model;
    const node *first_input; /* NULL if the query reads nothing */
} sample;

/* How one build differs from the plain model. */
typedef struct variation {
    const char *alias;
    bool added_column;
    bool failing_audit;
} variation;

ingot_status sample_open(ingot_scope *scope, const kit_request *request, sample *self,
                         diagnostics *found);

/* Each returns NULL after reporting to `found`. */
const compiled_project *sample_compile_inputs(ingot_scope *scope, sample *self, diagnostics *found);
const compiled_project *sample_compile(ingot_scope *scope, sample *self, variation how,
                                       diagnostics *found);
