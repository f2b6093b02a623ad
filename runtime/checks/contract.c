#include "checks/contract.h"

bool contract_constrains(const node *model)
{
    bool constrains = model->contract_enforced;
    for (size_t i = 0; i < model->columns.count; i++) {
        constrains |= model->columns.items[i]->type != NULL || model->columns.items[i]->not_null;
    }
    return constrains;
}

const ingot_column **contract_match(ingot_scope *scope, const ingot_columns *declared,
                                    const ingot_columns *actual)
{
    const ingot_column **matches = ingot_allocate(scope, (actual->count + 1) * sizeof *matches);
    for (size_t i = 0; i < declared->count; i++) {
        const ingot_column *match = ingot_find_column(actual, declared->items[i]->name);
        for (size_t j = 0; j < actual->count; j++) {
            if (actual->items[j] == match) {
                matches[j] = declared->items[i];
            }
        }
    }
    return matches;
}

bool contract_check_names(ingot_scope *scope, const node *model, const ingot_columns *actual,
                          diagnostics *found)
{
    const size_t before = found->errors.count;
    for (size_t i = 0; i < model->columns.count; i++) {
        const ingot_column *declared = model->columns.items[i];
        if (ingot_require_column(scope, actual, declared->name, "declared", declared->place,
                                 NULL) != INGOT_OK) {
            scope->error->code = "contract_violation";
            diagnostics_collect(found, scope, INGOT_FAILED);
        }
    }
    const ingot_column **matches = contract_match(scope, &model->columns, actual);
    for (size_t i = 0; model->contract_enforced && i < actual->count; i++) {
        if (matches[i] == NULL) {
            ingot_fail_at(scope, ingot_place_of(model->header, "contract"), "contract_violation",
                          "column \"%s\" is not in the contract of \"%s\"", actual->items[i]->name,
                          model->name);
            diagnostics_collect(
                found, scope,
                ingot_hint(scope, "declare it under `columns`, or take it out of the query"));
        }
    }
    return found->errors.count == before;
}

bool contract_check_types(ingot_scope *scope, const node *model, const ingot_columns *declared,
                          const ingot_columns *actual, diagnostics *found)
{
    const size_t before = found->errors.count;
    const ingot_column **matches = contract_match(scope, declared, actual);
    for (size_t i = 0; i < actual->count; i++) {
        const ingot_column *wanted = matches[i];
        if (wanted != NULL && wanted->type != NULL &&
            !ingot_equal(wanted->type, actual->items[i]->type)) {
            ingot_fail_at(scope, wanted->place, "contract_violation",
                          "column \"%s\" of \"%s\" is %s, but is declared as %s", wanted->name,
                          model->name, actual->items[i]->type, wanted->type);
            diagnostics_collect(found, scope,
                                ingot_hint(scope, "cast it in the query: a view is stored as it is "
                                                  "written"));
        }
    }
    return found->errors.count == before;
}

ingot_columns contract_apply(ingot_scope *scope, const ingot_columns *declared,
                             const ingot_columns *actual)
{
    const ingot_column **matches = contract_match(scope, declared, actual);
    ingot_columns typed = {0};
    for (size_t i = 0; i < actual->count; i++) {
        const bool is_typed = matches[i] != NULL && matches[i]->type != NULL;
        ingot_column *column =
            INGOT_CLONE(scope, ingot_column, is_typed ? matches[i] : actual->items[i]);
        column->name = actual->items[i]->name;
        INGOT_PUSH(scope, typed, column);
    }
    return typed;
}

ingot_columns contract_conversions(ingot_scope *scope, const ingot_columns *declared,
                                   const ingot_columns *actual)
{
    ingot_columns untyped = {0};
    bool converts = false;
    for (size_t i = 0; i < declared->count; i++) {
        converts |= declared->items[i]->type != NULL;
    }
    for (size_t i = 0; converts && i < actual->count; i++) {
        INGOT_PUSH(scope, untyped, INGOT_MAKE(scope, ingot_column, .name = actual->items[i]->name));
    }
    return contract_apply(scope, declared, &untyped);
}

ingot_columns columns_copy(ingot_scope *scope, const ingot_columns *columns)
{
    ingot_columns copies = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *column = columns->items[i];
        INGOT_PUSH(scope, copies,
                   INGOT_MAKE(scope, ingot_column, .name = ingot_copy(scope, column->name),
                              .type = ingot_copy(scope, column->type), .family = column->family,
                              .element_family = column->element_family,
                              .lacks_equality = column->lacks_equality,
                              .base_type = ingot_copy(scope, ingot_base_type(column)),
                              .equality = ingot_copy(scope, ingot_equality(column))));
    }
    return copies;
}

ingot_findings columns_compare(ingot_scope *scope, const ingot_columns *incoming,
                               const ingot_columns *present)
{
    ingot_findings findings = {0};
    for (size_t i = 0; i < incoming->count; i++) {
        const ingot_column *column = incoming->items[i];
        const ingot_column *match = ingot_find_column(present, column->name);
        if (match == NULL || !ingot_equal(match->type, column->type)) {
            INGOT_PUSH(
                scope, findings,
                INGOT_MAKE(scope, ingot_finding,
                           .kind = match == NULL ? INGOT_COLUMN_ADDED : INGOT_COLUMN_TYPE_CHANGED,
                           .name = column->name, .incoming = column, .present = match));
        }
    }
    const ingot_column **matches = contract_match(scope, incoming, present);
    for (size_t i = 0; i < present->count; i++) {
        if (matches[i] == NULL) {
            INGOT_PUSH(scope, findings,
                       INGOT_MAKE(scope, ingot_finding, .kind = INGOT_COLUMN_REMOVED,
                                  .name = present->items[i]->name, .present = present->items[i]));
        }
    }
    return findings;
}
