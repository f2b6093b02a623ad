#include "run/schedule.h"

#include "run/holds.h"

typedef struct entry {
    size_t waiting;    /* parents, and nodes whose audits hold it, that have not ended */
    size_t remaining;  /* nodes with work on the longest path from here down */
    const node *cause; /* the failed ancestor, if there is one */
} entry;

struct schedule {
    ingot_scope *scope;
    const bool *has_work;
    entry *entries;
    const hold_list *holds; /* by node index */
    node_list ready;        /* a heap, with the most urgent first */
    node_list passed;       /* ended, with children yet to be told */
    size_t taken;
    skip_handler on_skip;
    void *argument;
};

static bool is_more_urgent(const schedule *self, size_t left, size_t right)
{
    const size_t first = self->ready.items[left]->index;
    const size_t second = self->ready.items[right]->index;
    return self->entries[first].remaining != self->entries[second].remaining
               ? self->entries[first].remaining > self->entries[second].remaining
               : first < second;
}

static void swap(schedule *self, size_t left, size_t right)
{
    const node *held = self->ready.items[left];
    self->ready.items[left] = self->ready.items[right];
    self->ready.items[right] = held;
}

static void make_ready(schedule *self, const node *ready)
{
    INGOT_PUSH(self->scope, self->ready, ready);
    for (size_t at = self->ready.count - 1; at > 0 && is_more_urgent(self, at, (at - 1) / 2);
         at = (at - 1) / 2) {
        swap(self, at, (at - 1) / 2);
    }
}

const node *schedule_take(schedule *self)
{
    if (self->ready.count == 0) {
        return NULL;
    }
    swap(self, 0, --self->ready.count);
    for (size_t at = 0, child = 1; child < self->ready.count; at = child, child = 2 * at + 1) {
        child += child + 1 < self->ready.count && is_more_urgent(self, child + 1, child);
        if (!is_more_urgent(self, child, at)) {
            break;
        }
        swap(self, child, at);
    }
    self->taken++;
    return self->ready.items[self->ready.count];
}

/* Makes ready, skips or passes over a node whose parents have all ended. */
static void admit(schedule *self, const node *next)
{
    const node *cause = self->entries[next->index].cause;
    if (self->has_work[next->index] && cause == NULL) {
        make_ready(self, next);
        return;
    }
    if (self->has_work[next->index]) {
        self->on_skip(self->argument, next, cause);
    }
    INGOT_PUSH(self->scope, self->passed, next);
}

static void tell_children(schedule *self)
{
    while (self->passed.count > 0) {
        const node *ended = self->passed.items[--self->passed.count];
        for (size_t i = 0; i < ended->children.count; i++) {
            const node *child = ended->children.items[i];
            entry *state = &self->entries[child->index];
            if (state->cause == NULL) {
                state->cause = self->entries[ended->index].cause;
            }
            if (--state->waiting == 0) {
                admit(self, child);
            }
        }
        const hold_list *holds = &self->holds[ended->index];
        for (size_t i = 0; i < holds->count; i++) {
            if (--self->entries[holds->items[i].held->index].waiting == 0) {
                admit(self, holds->items[i].held);
            }
        }
    }
}

schedule *schedule_new(ingot_scope *scope, const node_list *nodes, const bool *has_work,
                       skip_handler on_skip, void *argument)
{
    schedule *self = INGOT_NEW(scope, schedule);
    *self = (schedule){.scope = scope,
                       .has_work = has_work,
                       .entries = ingot_allocate(scope, (nodes->count + 1) * sizeof(entry)),
                       .holds = holds_find(scope, nodes, has_work),
                       .on_skip = on_skip,
                       .argument = argument};
    for (size_t i = nodes->count; i-- > 0;) {
        const node *parent = nodes->items[i];
        entry *state = &self->entries[i];
        for (size_t j = 0; j < parent->children.count; j++) {
            const size_t below = self->entries[parent->children.items[j]->index].remaining;
            state->remaining = below > state->remaining ? below : state->remaining;
        }
        state->remaining += has_work[i];
        state->waiting += parent->parents.count;
        for (size_t j = 0; j < self->holds[i].count; j++) {
            self->entries[self->holds[i].items[j].held->index].waiting++;
        }
    }
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i]->parents.count == 0) {
            admit(self, nodes->items[i]);
        }
    }
    tell_children(self);
    return self;
}

void schedule_hold_back(schedule *self, const outcome *ended, const node *cause)
{
    const hold_list *holds = &self->holds[ended->node->index];
    for (size_t i = 0; i < holds->count; i++) {
        const audit *which = holds->items[i].audit;
        const ingot_audit_result *result = outcome_find_audit(ended, which);
        if (result != NULL ? result->outcome == INGOT_AUDIT_ERROR : outcome_has_due(ended, which)) {
            self->entries[holds->items[i].held->index].cause = cause;
        }
    }
}

void schedule_finish(schedule *self, const node *finished, bool passes)
{
    self->taken--;
    self->entries[finished->index].cause = passes ? NULL : finished;
    INGOT_PUSH(self->scope, self->passed, finished);
    tell_children(self);
}

bool schedule_is_over(const schedule *self)
{
    return self->ready.count == 0 && self->taken == 0;
}
