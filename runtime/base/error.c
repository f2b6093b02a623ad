#include "base/error.h"

void error_set(ingot_scope *scope, ingot_place place, const char *code, const char *message)
{
    scope->error = INGOT_MAKE(scope, ingot_error, .code = ingot_copy(scope, code),
                              .message = message, .place = place);
}

ingot_error *error_copy(ingot_scope *scope, const ingot_error *error)
{
    ingot_error *copy = INGOT_MAKE(
        scope, ingot_error, .code = ingot_copy(scope, error->code),
        .message = ingot_copy(scope, error->message), .detail = ingot_copy(scope, error->detail),
        .hint = ingot_copy(scope, error->hint), .place = error->place,
        .sqlstate = ingot_copy(scope, error->sqlstate),
        .statement = ingot_copy(scope, error->statement), .position = error->position);
    copy->place.file = ingot_copy(scope, error->place.file);
    return copy;
}

void error_adopt(ingot_scope *scope, const ingot_error *error)
{
    scope->error = error == NULL ? NULL : error_copy(scope, error);
}

ingot_status error_locate(ingot_scope *scope, ingot_status status, ingot_place place)
{
    if (status != INGOT_OK && scope->error != NULL && scope->error->place.file == NULL) {
        scope->error->place = place;
    }
    return status;
}

bool diagnostics_collect(diagnostics *found, ingot_scope *scope, ingot_status status)
{
    if (status != INGOT_OK && scope->error != NULL) {
        INGOT_PUSH(scope, found->errors, scope->error);
        scope->error = NULL;
    }
    return status == INGOT_OK;
}

void diagnostics_warn(diagnostics *found, ingot_scope *scope)
{
    INGOT_PUSH(scope, found->warnings, scope->error);
    scope->error = NULL;
}
