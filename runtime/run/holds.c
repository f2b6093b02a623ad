#include "run/holds.h"

/* A node is marked with the number of the current search, `round`, so that no search has to clear
 * the marks of the one before. */
typedef struct search {
    ingot_scope *scope;
    node_list *holders; /* by node index: those that it waits for, beside its parents */
    size_t *needed;     /* by node index: `round` if it must end before the audit can run */
    size_t *seen;
    size_t round;
    node_list stack;
} search;

static void push_unmarked(search *self, const node_list *nodes, size_t *marks)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (marks[nodes->items[i]->index] != self->round) {
            marks[nodes->items[i]->index] = self->round;
            INGOT_PUSH(self->scope, self->stack, nodes->items[i]);
        }
    }
}

static void mark_needed(search *self, const node *audited)
{
    push_unmarked(self, &(node_list){&audited, 1, 0}, self->needed);
    while (self->stack.count > 0) {
        const node *next = self->stack.items[--self->stack.count];
        push_unmarked(self, &next->parents, self->needed);
        push_unmarked(self, &self->holders[next->index], self->needed);
    }
}

static void add_holds(search *self, const node *audited, const audit *which, hold_list *holds)
{
    self->round++;
    mark_needed(self, audited);
    self->seen[audited->index] = self->round;
    for (size_t i = 0; i < which->inputs.count; i++) {
        if (which->inputs.items[i]->kind == NODE_MODEL) {
            push_unmarked(self, &which->inputs.items[i]->children, self->seen);
        }
    }
    while (self->stack.count > 0) {
        const node *next = self->stack.items[--self->stack.count];
        if (self->needed[next->index] == self->round) {
            push_unmarked(self, &next->children, self->seen);
        } else {
            INGOT_PUSH(self->scope, *holds, (hold){which, next});
            INGOT_PUSH(self->scope, self->holders[next->index], audited);
        }
    }
}

const hold_list *holds_find(ingot_scope *scope, const node_list *nodes, const bool *has_work)
{
    const size_t room = nodes->count + 1;
    hold_list *holds = ingot_allocate(scope, room * sizeof *holds);
    search self = {.scope = scope,
                   .holders = ingot_allocate(scope, room * sizeof(node_list)),
                   .needed = ingot_allocate(scope, room * sizeof(size_t)),
                   .seen = ingot_allocate(scope, room * sizeof(size_t))};
    for (size_t i = 0; i < nodes->count; i++) {
        const node *audited = nodes->items[i];
        for (size_t j = 0; has_work[i] && j < audited->audits.count; j++) {
            const audit *which = audited->audits.items[j];
            if (which->singular && which->blocks && !which->deferred && which->inputs.count > 0) {
                add_holds(&self, audited, which, &holds[i]);
            }
        }
    }
    return holds;
}
