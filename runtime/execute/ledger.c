#include "execute/ledger.h"

#include "state/working.h"

void ledger_open(job *self)
{
    ingot_scope *scope = ingot_open_scope(self->lasting);
    ledger *book = INGOT_NEW(scope, ledger);
    const ledger *outer = self->ledger;
    if (outer == NULL) {
        *book = (ledger){.record = ingot_new_value(scope, INGOT_MAPPING),
                         .working = ingot_new_value(scope, INGOT_SEQUENCE),
                         .rows = -1};
    } else {
        const size_t counts_size = self->node->expectations.count * sizeof *book->broken;
        *book = *outer;
        book->record = ingot_copy_value(scope, outer->record);
        book->working = ingot_copy_value(scope, outer->working);
        if (outer->broken != NULL) {
            book->broken = memcpy(ingot_allocate(scope, counts_size), outer->broken, counts_size);
        }
    }
    book->scope = scope;
    book->outer = self->ledger;
    self->ledger = book;
}

void ledger_drop_level(job *self)
{
    ledger *undone = self->ledger;
    self->ledger = undone->outer;
    ingot_close_scope(undone->scope);
}

void ledger_keep_level(job *self)
{
    ledger *kept = self->ledger;
    ledger *replaced = kept->outer;
    kept->outer = replaced->outer;
    kept->publishes = replaced->publishes;
    kept->transient = replaced->transient;
    kept->is_plain = replaced->is_plain;
    ingot_close_scope(replaced->scope);
}

void ledger_close(job *self)
{
    const ledger *book = self->ledger;
    outcome *result = self->outcome;
    if (book->rows >= 0) {
        result->rows = book->rows;
    }
    result->published |= book->written;
    for (size_t i = 0; book->broken != NULL && i < self->node->expectations.count; i++) {
        INGOT_PUSH(self->results, result->expectations,
                   (expectation_count){self->node->expectations.items[i], book->broken[i]});
    }
    ledger_drop_level(self);
}

void ledger_add_working(job *self, const ingot_relation *relation, const char *keep)
{
    ledger *book = self->ledger;
    INGOT_PUSH(book->scope, book->working->items, working_entry(book->scope, relation, keep));
    book->working_changed |= relation->schema != NULL;
}

void ledger_remove_working(job *self, const ingot_relation *relation)
{
    ingot_values *entries = &self->ledger->working->items;
    for (size_t i = 0; i < entries->count; i++) {
        if (ingot_is(entries->items[i], "name", relation->name)) {
            self->ledger->working_changed |= ingot_get(entries->items[i], "schema") != NULL;
            entries->items[i] = entries->items[--entries->count];
            return;
        }
    }
}

uint64_t ledger_digest(ingot_scope *scope, const ingot_value *record)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < record->items.count; i++) {
        const ingot_value *field = record->items.items[i];
        if (!ingot_equal(field->key, "commit")) {
            sum += ingot_hash(
                scope, ingot_format(scope, "%s %s", field->key, ingot_to_json(scope, field)));
        }
    }
    return sum;
}
