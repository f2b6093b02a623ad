#include "graph/graph.h"

#define NONE SIZE_MAX

static size_t *new_numbers(ingot_scope *scope, size_t count, size_t initial)
{
    size_t *numbers = ingot_allocate(scope, count * sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = initial;
    }
    return numbers;
}

graph graph_new(ingot_scope *scope, size_t count)
{
    return (graph){scope, count, ingot_allocate(scope, count * sizeof(vertex_list))};
}

void graph_add_edge(graph *self, size_t from, size_t to)
{
    INGOT_PUSH(self->scope, self->edges[from], to);
}

/* Tarjan's search for strongly connected components, with its recursion kept in `path`. */
typedef struct search {
    const graph *graph;
    ingot_scope *scratch;
    graph_order order;
    size_t placed;
    size_t visits;
    size_t *visit;    /* by vertex: when it was first reached */
    size_t *earliest; /* by vertex: the earliest visit that it is known to lead back to */
    size_t *followed; /* by vertex: how many of its edges */
    vertex_list path;
    vertex_list unplaced;
} search;

static void enter(search *self, size_t vertex)
{
    self->visit[vertex] = self->earliest[vertex] = self->visits++;
    INGOT_PUSH(self->scratch, self->path, vertex);
    INGOT_PUSH(self->scratch, self->unplaced, vertex);
}

static void lead_back(search *self, size_t vertex, size_t visit)
{
    self->earliest[vertex] = visit < self->earliest[vertex] ? visit : self->earliest[vertex];
}

static void leave(search *self, size_t vertex)
{
    self->path.count--;
    if (self->earliest[vertex] != self->visit[vertex]) {
        lead_back(self, self->path.items[self->path.count - 1], self->earliest[vertex]);
        return;
    }
    for (size_t member = NONE; member != vertex;) {
        member = self->unplaced.items[--self->unplaced.count];
        self->order.component[member] = vertex;
        self->order.position[member] = self->placed;
        self->order.vertices[self->placed++] = member;
    }
}

static void search_from(search *self, size_t root)
{
    enter(self, root);
    while (self->path.count > 0) {
        const size_t vertex = self->path.items[self->path.count - 1];
        const vertex_list *edges = &self->graph->edges[vertex];
        if (self->followed[vertex] == edges->count) {
            leave(self, vertex);
            continue;
        }
        const size_t next = edges->items[self->followed[vertex]++];
        if (self->visit[next] == NONE) {
            enter(self, next);
        } else if (self->order.component[next] == NONE) {
            lead_back(self, vertex, self->visit[next]);
        }
    }
}

graph_order graph_sort(const graph *self)
{
    const size_t count = self->count;
    ingot_scope *scratch = ingot_open_scope(self->scope);
    search state = {
        .graph = self,
        .scratch = scratch,
        .order = {new_numbers(self->scope, count, NONE), new_numbers(self->scope, count, NONE),
                  new_numbers(self->scope, count, NONE)},
        .visit = new_numbers(scratch, count, NONE),
        .earliest = new_numbers(scratch, count, NONE),
        .followed = new_numbers(scratch, count, 0),
    };
    for (size_t root = 0; root < count; root++) {
        if (state.visit[root] == NONE) {
            search_from(&state, root);
        }
    }
    ingot_close_scope(scratch);
    return state.order;
}

static vertex_list trace_back(ingot_scope *scope, const size_t *previous, size_t start, size_t last)
{
    size_t length = 1;
    for (size_t vertex = last; vertex != start; vertex = previous[vertex]) {
        length++;
    }
    vertex_list cycle = {new_numbers(scope, length, start), length, length};
    for (size_t vertex = last; vertex != start; vertex = previous[vertex]) {
        cycle.items[--length] = vertex;
    }
    return cycle;
}

/* A breadth-first search that stays in the component of `start`, so all of them together are
 * linear, and can share `previous` and `queue`. */
static vertex_list find_cycle(const graph *self, const graph_order *order, size_t start,
                              size_t *previous, size_t *queue)
{
    size_t queued = 0;
    queue[queued++] = start;
    for (size_t taken = 0; taken < queued; taken++) {
        const size_t vertex = queue[taken];
        for (size_t i = 0; i < self->edges[vertex].count; i++) {
            const size_t next = self->edges[vertex].items[i];
            if (next == start) {
                return trace_back(self->scope, previous, start, vertex);
            }
            if (order->component[next] == start && previous[next] == NONE) {
                previous[next] = vertex;
                queue[queued++] = next;
            }
        }
    }
    return (vertex_list){0};
}

cycle_list graph_find_cycles(const graph *self, const graph_order *order)
{
    ingot_scope *scratch = ingot_open_scope(self->scope);
    size_t *previous = new_numbers(scratch, self->count, NONE);
    size_t *queue = new_numbers(scratch, self->count, NONE);
    cycle_list cycles = {0};
    for (size_t vertex = 0; vertex < self->count; vertex++) {
        if (order->component[vertex] == vertex) {
            const vertex_list cycle = find_cycle(self, order, vertex, previous, queue);
            if (cycle.count > 0) {
                INGOT_PUSH(self->scope, cycles, cycle);
            }
        }
    }
    ingot_close_scope(scratch);
    return cycles;
}
