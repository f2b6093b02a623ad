/* The conformance kit: takes a materialization through scenarios and faults, in scratch schemas. */
#pragma once

#include "compile/compiled.h"

typedef struct kit_check {
    const char *name;
    bool passed;
    const char *detail; /* why it failed, or what was tried; may be NULL */
} kit_check;

typedef struct kit_request {
    const compile_request *compilation; /* of the user's project, with its definitions if `model` */
    const char *materialization;
    const char *model; /* supplies the header and the query; NULL for the kit's own */
    void (*checked)(void *argument, const kit_check *check);
    void *argument;
} kit_request;

/* Fails only if the checks could not be run; compile errors go to `found`. */
ingot_status kit_run(ingot_scope *scope, const kit_request *request, diagnostics *found);
