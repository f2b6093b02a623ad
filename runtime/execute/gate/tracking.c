#include "execute/gate/tracking.h"

static tracked describe(ingot_scope *scope, const ingot_relation *relation)
{
    return (tracked){.schema = ingot_copy(scope, relation->schema),
                     .name = ingot_copy(scope, relation->name),
                     .sql = ingot_copy(scope, relation->sql),
                     .is_query = relation->kind == INGOT_QUERY || relation->name == NULL};
}

tracking tracking_start(ingot_scope *scope, const ingot_relation *destination, bool exists)
{
    tracking self = {.scope = scope,
                     .destination = describe(scope, destination),
                     .is_new = !exists,
                     .is_partial = !exists};
    self.destination.meets_contract = true;
    return self;
}

static bool is_same(const tracked *known, const ingot_relation *relation)
{
    return ingot_equal(known->sql, relation->sql) ||
           (!known->is_query && relation->kind != INGOT_QUERY &&
            ingot_equal(known->schema, relation->schema) &&
            ingot_equal(known->name, relation->name));
}

tracked *tracking_find(tracking *self, const ingot_relation *relation)
{
    if (is_same(&self->destination, relation)) {
        return &self->destination;
    }
    for (size_t i = 0; i < self->others.count; i++) {
        if (is_same(self->others.items[i], relation)) {
            return self->others.items[i];
        }
    }
    tracked *added = INGOT_NEW(self->scope, tracked);
    *added = describe(self->scope, relation);
    INGOT_PUSH(self->scope, self->others, added);
    return added;
}

static bool is_abandoned(const tracked *known)
{
    return !known->used && known->verdict == VERDICT_FAILED;
}

static bool is_unused(const tracked *known)
{
    return !known->used && known->verdict != VERDICT_FAILED && known->has_model_rows;
}

void tracking_forget(tracking *self, const ingot_relation *relation)
{
    for (size_t i = 0; i < self->others.count; i++) {
        const tracked *known = self->others.items[i];
        if (is_same(known, relation) && !is_abandoned(known) && !is_unused(known)) {
            self->others.items[i] = self->others.items[--self->others.count];
            return;
        }
    }
}

static void note_on_destination(tracking *self, effect what, bool in_transaction)
{
    if (what == EFFECT_MAY_CHANGE) {
        self->doubted = true;
        return;
    }
    self->destination.meets_contract = false;
    self->is_new |= what >= EFFECT_REPLACES;
    if (in_transaction) {
        /* What is dropped and made again in one transaction has been replaced. */
        const bool is_remade = self->pending == EFFECT_DROPS && what != EFFECT_DROPS;
        self->pending = is_remade ? EFFECT_REPLACES : what > self->pending ? what : self->pending;
    } else {
        self->changed = true;
        self->is_partial = true;
    }
}

void tracking_note_effect(tracking *self, tracked *target, effect what, bool in_transaction)
{
    if (what == EFFECT_MAY_CREATE && target == &self->destination && self->is_new) {
        what = EFFECT_CHANGES;
    }
    target->used |= what != EFFECT_NONE && what != EFFECT_DROPS;
    /* Dropping rows that failed does not mend them. */
    if (what < EFFECT_MAY_CHANGE || (what == EFFECT_DROPS && target != &self->destination)) {
        return;
    }
    target->verdict = VERDICT_NONE;
    target->uncommitted |= in_transaction;
    if (target == &self->destination) {
        note_on_destination(self, what, in_transaction);
    } else {
        target->meets_contract = false;
    }
}

void tracking_note_indirect_change(tracking *self)
{
    tracking_note_effect(self, &self->destination, EFFECT_MAY_CHANGE, true);
    self->destination.meets_contract = false;
    self->was_altered = true;
    self->pending = self->pending > EFFECT_MAY_CHANGE ? self->pending : EFFECT_MAY_CHANGE;
}

static effect effect_on(ingot_scope *scope, const tracked *known, const char *sql)
{
    if (known->is_query) {
        return strstr(sql, known->sql) != NULL ? EFFECT_READS : EFFECT_NONE;
    }
    return effects_on(scope, sql, known->schema, known->name);
}

void tracking_note_statement(tracking *self, const char *sql, bool in_transaction)
{
    tracking_note_effect(self, &self->destination, effect_on(self->scope, &self->destination, sql),
                         in_transaction);
    for (size_t i = 0; i < self->others.count; i++) {
        tracked *known = self->others.items[i];
        tracking_note_effect(self, known, effect_on(self->scope, known, sql), in_transaction);
    }
}

static void end_level(tracked *known, bool committed, bool is_outermost)
{
    if (!committed && known->uncommitted) {
        known->verdict = VERDICT_NONE;
        known->meets_contract = false;
    }
    known->uncommitted &= !is_outermost;
}

void tracking_note_level_end(tracking *self, bool committed, bool is_outermost)
{
    end_level(&self->destination, committed, is_outermost);
    for (size_t i = 0; i < self->others.count; i++) {
        end_level(self->others.items[i], committed, is_outermost);
    }
    if (is_outermost && committed && self->pending > EFFECT_MAY_CHANGE) {
        self->changed = true;
        self->is_partial =
            self->pending == EFFECT_DROPS || (self->is_partial && self->pending != EFFECT_REPLACES);
    }
    self->pending = is_outermost ? EFFECT_NONE : self->pending;
}

static void pass_if_read(ingot_scope *scope, tracked *known, const char *query)
{
    if (known->verdict == VERDICT_NONE && effect_on(scope, known, query) != EFFECT_NONE) {
        known->verdict = VERDICT_PASSED;
    }
}

void tracking_pass_parts(tracking *self, const char *query)
{
    pass_if_read(self->scope, &self->destination, query);
    for (size_t i = 0; i < self->others.count; i++) {
        pass_if_read(self->scope, self->others.items[i], query);
    }
}

static bool has_any(const tracking *self, bool (*holds)(const tracked *known))
{
    for (size_t i = 0; i < self->others.count; i++) {
        if (holds(self->others.items[i])) {
            return true;
        }
    }
    return false;
}

bool tracking_has_abandoned_rows(const tracking *self)
{
    return has_any(self, is_abandoned);
}

bool tracking_has_unused_rows(const tracking *self)
{
    return has_any(self, is_unused);
}
