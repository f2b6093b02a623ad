/*
 * Follows the cursor from the output down to the mentions that it comes from.
 *
 * Each column on the way determines the cursor, by the steps that have been passed. The claim at
 * each is that filtering the mention changes none of the relation's rows whose cursor is in range.
 * It holds for the mention itself. A projection, a WHERE, a join's preserved side and UNION ALL
 * keep it, since they treat each row by itself. A grouping or a DISTINCT keeps it, since the rows
 * that it brings together agree in the column. So does a window, if a key of it determines the
 * cursor.
 */
#include "services/cursor/proof/proof.h"

#include <ingot/adapter.h>

#include "services/cursor/proof/tracer.h"

typedef struct descent {
    ingot_scope *scope;
    const char *session_zone;
    bool complete;
    const char *doubt; /* the obstacle of a name on the way that was not resolved */
} descent;

/* The steps from a column to the cursor, first to last. */
typedef struct trail {
    const path_step *step;
    const struct trail *next;
} trail;

static const trail *add_step(ingot_scope *scope, const path_step *step, const trail *later)
{
    trail *longer = INGOT_NEW(scope, trail);
    *longer = (trail){step, later};
    return longer;
}

static path_steps list_steps(ingot_scope *scope, const trail *steps)
{
    path_steps list = {0};
    for (; steps != NULL; steps = steps->next) {
        INGOT_PUSH(scope, list, steps->step);
    }
    return list;
}

/* Moves `*from` past its steps to the column that they start at, and returns them with `later`. */
static path_steps pass_steps(ingot_scope *scope, const origin **from, const trail *later)
{
    for (; (*from)->step != NULL && (*from)->obstacle == NULL; *from = (*from)->inputs.items[0]) {
        later = add_step(scope, (*from)->step, later);
    }
    return list_steps(scope, later);
}

static bool is_determined(ingot_scope *scope, const origin *item, const trail *later,
                          const origins *keys)
{
    const path_steps cursor = pass_steps(scope, &item, later);
    /* The obstacle beneath says more than that of the keys would. */
    if (item->obstacle != NULL) {
        return true;
    }
    for (size_t i = 0; i < keys->count; i++) {
        const origin *column = keys->items[i];
        const path_steps key = pass_steps(scope, &column, NULL);
        if (column == item && steps_determine(&key, &cursor)) {
            return true;
        }
    }
    return false;
}

static const char *find_obstacle(ingot_scope *scope, const origin *at, const trail *later)
{
    for (size_t i = 0; at->obstacle == NULL && i < at->partitions.count; i++) {
        const partition *rows = &at->partitions.items[i];
        if (!is_determined(scope, at->inputs.items[0], later, &rows->keys)) {
            return rows->obstacle;
        }
    }
    return at->obstacle;
}

static void blame(descent *self, origin *at, const char *obstacle)
{
    if (at->blamed) {
        return;
    }
    at->blamed = true;
    if (at->mention != NULL) {
        at->mention->obstacle = obstacle;
    }
    if (at->unresolved) {
        self->doubt = obstacle;
    }
    for (size_t i = 0; i < at->inputs.count; i++) {
        blame(self, at->inputs.items[i], obstacle);
    }
}

static void descend(descent *self, origin *at, const trail *later)
{
    const char *obstacle = find_obstacle(self->scope, at, later);
    if (obstacle != NULL) {
        self->complete = false;
        blame(self, at, obstacle);
        return;
    }
    if (at->mention != NULL) {
        cursor_path *path = INGOT_NEW(self->scope, cursor_path);
        *path = (cursor_path){list_steps(self->scope, later), self->session_zone};
        at->mention->obstacle = NULL;
        at->mention->column = at->column;
        at->mention->path = path;
    }
    if (at->step != NULL) {
        later = add_step(self->scope, at->step, later);
    }
    for (size_t i = 0; i < at->inputs.count; i++) {
        descend(self, at->inputs.items[i], later);
    }
}

static origin *trace_cursor(tracer *self, const ingot_column *cursor)
{
    const traced_columns given = trace_query(self, ingot_get(self->root, "query"));
    const traced_columns columns = columns_expose(self, &given, (ingot_values){0});
    const traced_column *found = columns_find(self, &columns, cursor->name);
    return origin_cast(self->scope,
                       found != NULL ? found->origin : columns_unresolved(self, cursor->name),
                       (value_type){cursor->family, ingot_base_type(cursor)});
}

static void obstruct_all(proof *found, const char *present, const char *obstacle)
{
    for (size_t i = 0; i < found->mentions.count; i++) {
        mention *read = &found->mentions.items[i];
        if (present == NULL || ingot_equal(read->obstacle, present)) {
            read->obstacle = obstacle;
        }
    }
}

ingot_status proof_find(ingot_connection *connection, const char *query, const ingot_column *cursor,
                        proof *found)
{
    const ingot_adapter *engine = connection->engine;
    ingot_value *tree = NULL;
    found->complete = false;
    found->grain = INGOT_GRAIN_NONE;
    if (engine->parse == NULL) {
        obstruct_all(found, NULL, "the adapter does not parse queries");
        return INGOT_OK;
    }
    obstruct_all(found, NULL, "the query cannot be parsed");
    INGOT_TRY(engine->parse(connection, query, &tree));
    if (tree == NULL) {
        return INGOT_OK;
    }

    tracer trace = {.scope = connection->scope,
                    .root = tree,
                    .ignores_case = (engine->capabilities & INGOT_IGNORES_CASE) != 0,
                    .session_zone = ingot_get_text(tree, "zone", NULL)};
    trace_tables(&trace, found);
    origin *output = trace_cursor(&trace, cursor);
    descent self = {connection->scope, trace.session_zone, true};
    descend(&self, output, NULL);
    if (self.doubt != NULL) {
        obstruct_all(found, NOT_THE_SOURCE, self.doubt);
    }
    found->complete = self.complete;
    found->grain = output->grain;
    return INGOT_OK;
}
