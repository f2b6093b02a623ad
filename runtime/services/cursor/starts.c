#include "services/cursor/starts.h"

#include "services/calendar.h"

static ingot_columns telling_columns(ingot_scope *scope, const cursor_binding *binding,
                                     const char *input)
{
    ingot_columns telling = {0};
    for (size_t i = 0; i < binding->proof.mentions.count && telling.count == 0; i++) {
        const ingot_columns *all = &binding->proof.mentions.items[i].columns;
        for (size_t j = 0; j < all->count && ingot_equal(binding->mentioned[i], input); j++) {
            if (calendar_holds(all->items[j]) || all->items[j]->family == INGOT_FAMILY_INTEGER) {
                INGOT_PUSH(scope, telling, all->items[j]);
            }
        }
    }
    return telling;
}

static const ingot_value *noted(const cursor_binding *binding, const ingot_input *input)
{
    return ingot_get(ingot_get(binding->earlier, "inputs"), input->name);
}

start_answers starts_queue(const window_search *self)
{
    ingot_ctx *ctx = self->ctx;
    const cursor_binding *binding = self->binding;
    start_answers answers = {0};
    if (binding->proof.complete || binding->cursor->strategy != INGOT_WRITE_DELETE_INSERT ||
        ctx->planning || search_is_requested(self)) {
        return answers;
    }
    for (size_t i = 0; i < ctx->inputs.count; i++) {
        const ingot_input *input = ctx->inputs.items[i];
        const ingot_columns columns = telling_columns(ctx->scope, binding, input->name);
        const ingot_value *known = noted(binding, input);
        ingot_buffer least = ingot_new_buffer(ctx->scope);
        for (size_t j = 0; j < columns.count && (known == NULL || known->items.count == 0); j++) {
            ingot_separate(&least, ", ");
            ingot_append_sql(&least, "MIN(%I)", columns.items[j]->name);
        }
        const char *sql =
            ingot_sql(ctx->scope, "SELECT %s FROM %s AS input", least.text, input->relation->sql);
        INGOT_PUSH(ctx->scope, answers,
                   least.length == 0 ? NULL : ingot_queue_query(ctx->adapter, sql, NULL, 0));
    }
    return answers;
}

void starts_take(window_search *self, const start_answers *answers)
{
    ingot_scope *scope = self->ctx->scope;
    for (size_t i = 0; i < answers->count; i++) {
        const ingot_input *input = self->ctx->inputs.items[i];
        const ingot_rows *least = answers->items[i];
        const ingot_columns columns = telling_columns(scope, self->binding, input->name);
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        for (size_t j = 0; least != NULL && j < columns.count; j++) {
            ingot_put_text(scope, entry, columns.items[j]->name, ingot_cell(least, 0, j));
        }
        self->inputs = self->inputs != NULL ? self->inputs : ingot_new_value(scope, INGOT_MAPPING);
        ingot_put(scope, self->inputs, input->name,
                  least != NULL ? entry : noted(self->binding, input));
    }
}

ingot_status starts_have_risen(ingot_ctx *ctx, const cursor_binding *binding, bool *risen)
{
    *risen = false;
    for (size_t i = 0; i < ctx->inputs.count && !*risen; i++) {
        const ingot_input *input = ctx->inputs.items[i];
        const ingot_columns columns = telling_columns(ctx->scope, binding, input->name);
        const ingot_value *known = noted(binding, input);
        const ingot_rows *found = NULL;
        ingot_buffer tests = ingot_new_buffer(ctx->scope);
        for (size_t j = 0; j < columns.count; j++) {
            const char *name = columns.items[j]->name;
            const char *first = ingot_get_text(known, name, NULL);
            /* The column may since have changed between a number and a date. */
            if (first != NULL && ingot_is_cursor_value(first, INGOT_CURSOR_INTEGER) !=
                                     calendar_holds(columns.items[j])) {
                ingot_separate(&tests, " OR ");
                ingot_append_sql(&tests, "COALESCE(MIN(%I) > %s, TRUE)", name,
                                 ingot_literal(ctx->scope, columns.items[j], first));
            }
        }
        if (tests.length > 0) {
            INGOT_TRY(ingot_query(ctx->adapter,
                                  ingot_sql(ctx->scope, "SELECT %s FROM %s AS input", tests.text,
                                            input->relation->sql),
                                  &found));
        }
        *risen = known == NULL || (found != NULL && ingot_equal(ingot_cell(found, 0, 0), "t"));
    }
    return INGOT_OK;
}
