/* Finds what each table name of a query stands for, and counts the reads of each CTE. */
#include "services/cursor/proof/tracer.h"

typedef struct sight {
    common_table *tables;
    size_t count;
    const struct sight *outer;
} sight;

typedef struct walk {
    tracer *tracer;
    proof *found;
} walk;

static common_table *find_common(const tracer *self, const sight *seen, const char *name)
{
    for (; seen != NULL; seen = seen->outer) {
        for (size_t i = 0; i < seen->count; i++) {
            if (tracer_same_name(self, ingot_get_text(seen->tables[i].node, "name", NULL), name)) {
                return &seen->tables[i];
            }
        }
    }
    return NULL;
}

static void note_table(walk *self, const sight *seen, const ingot_value *node, const char *obstacle)
{
    const char *name = ingot_get_text(node, "name", NULL);
    table_meaning meaning = {.node = node, .common = find_common(self->tracer, seen, name)};
    if (meaning.common != NULL) {
        meaning.common->reads++;
    }
    for (size_t i = 0; meaning.common == NULL && i < self->found->mentions.count; i++) {
        mention *read = &self->found->mentions.items[i];
        if (ingot_equal(read->marker, name)) {
            meaning.mention = read;
            read->obstacle = obstacle;
        }
    }
    INGOT_PUSH(self->tracer->scope, self->tracer->tables, meaning);
}

static void visit(walk *self, const sight *seen, const ingot_value *value, const char *obstacle);

static void visit_common(walk *self, sight *own, ingot_values list, const char *obstacle)
{
    own->tables = ingot_allocate(self->tracer->scope, (list.count + 1) * sizeof *own->tables);
    for (size_t i = 0; i < list.count; i++) {
        own->tables[i].node = list.items[i];
    }
    for (size_t i = 0; i < list.count; i++) {
        own->count = ingot_get_boolean(list.items[i], "recursive", false) ? list.count : i;
        visit(self, own, list.items[i], obstacle);
    }
    own->count = list.count;
}

static void visit(walk *self, const sight *seen, const ingot_value *value, const char *obstacle)
{
    const bool is_plain = ingot_equal(obstacle, NOT_THE_SOURCE);
    if (is_plain && ingot_get(value, "construct") != NULL) {
        obstacle = tracer_construct(self->tracer, value);
    } else if (is_plain && ingot_word_in(value->key, "inside items distinct_on")) {
        obstacle = "it is read in a sub-select of an expression";
    }
    if (ingot_is(value, "kind", "table") && !ingot_get_boolean(value, "qualified", false)) {
        note_table(self, seen, value, obstacle);
    }
    if (ingot_get_boolean(value, "opaque", false)) {
        self->tracer->opaque_call = ingot_get_text(value, "name", "");
    }
    sight own = {.outer = seen};
    if (ingot_get(value, "with") != NULL) {
        visit_common(self, &own, ingot_get_items(value, "with"), obstacle);
        seen = &own;
    }
    for (size_t i = 0; i < value->items.count; i++) {
        if (!ingot_equal(value->items.items[i]->key, "with")) {
            visit(self, seen, value->items.items[i], obstacle);
        }
    }
}

void trace_tables(tracer *self, proof *found)
{
    visit(&(walk){self, found}, NULL, self->root, NOT_THE_SOURCE);
}
