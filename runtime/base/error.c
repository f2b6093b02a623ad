#include "base/error.h"

#include <stdlib.h>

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

bool diagnostics_is_full(const diagnostics *found, const char *file)
{
    const error_list *errors = &found->errors;
    size_t count = 0;
    while (errors->count >= MOST_MISTAKES && count < MOST_MISTAKES &&
           ingot_equal(errors->items[errors->count - 1 - count]->place.file, file)) {
        count++;
    }
    return count == MOST_MISTAKES;
}

static int compare_errors(const void *left_item, const void *right_item)
{
    const ingot_error *left = *(const ingot_error *const *)left_item;
    const ingot_error *right = *(const ingot_error *const *)right_item;
    const int by_file = strcmp(left->place.file == NULL ? "" : left->place.file,
                               right->place.file == NULL ? "" : right->place.file);
    return by_file != 0                                ? by_file
           : left->place.line != right->place.line     ? left->place.line - right->place.line
           : left->place.column != right->place.column ? left->place.column - right->place.column
                                                       : strcmp(left->message, right->message);
}

void diagnostics_tidy(diagnostics *found, ingot_scope *scope)
{
    error_list *errors = &found->errors;
    if (errors->count == 0) {
        return;
    }
    qsort(errors->items, errors->count, sizeof *errors->items, compare_errors);
    size_t kept = 1;
    size_t in_file = 1;
    for (size_t i = 1; i < errors->count; i++) {
        const ingot_error *last = errors->items[kept - 1];
        if (compare_errors(&last, &errors->items[i]) == 0) {
            continue;
        }
        in_file = ingot_equal(last->place.file, errors->items[i]->place.file) ? in_file + 1 : 1;
        if (in_file <= MOST_MISTAKES) {
            errors->items[kept++] = errors->items[i];
        }
        if (in_file == MOST_MISTAKES) {
            const ingot_place file = {.file = last->place.file};
            ingot_fail_at(scope, file, "too_many_errors", "only %d errors of a file are shown",
                          MOST_MISTAKES);
            diagnostics_warn(found, scope);
        }
    }
    errors->count = kept;
}
