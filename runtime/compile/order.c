#include "compile/order.h"

#include "compile/nodes/audits.h"
#include "graph/graph.h"

enum { LONGEST_SHOWN_CYCLE = 12 };

static void add_edges(graph *edges, const draft *made, const mention_list *mentions)
{
    for (size_t i = 0; i < mentions->count; i++) {
        graph_add_edge(edges, made->node.index, mentions->items[i].named->index);
    }
}

static graph graph_of_parents(const compiler *self, ingot_scope *scratch)
{
    graph edges = graph_new(scratch, self->drafts.count);
    for (size_t i = 0; i < self->drafts.count; i++) {
        add_edges(&edges, self->drafts.items[i], &self->drafts.items[i]->parents);
    }
    return edges;
}

static ingot_status fail_cycle(const compiler *self, const vertex_list *cycle)
{
    ingot_scope *scope = self->scope;
    const draft *first = self->drafts.items[cycle->items[0]];
    ingot_place place = first->node.place;
    for (size_t i = first->parents.count; i-- > 0;) {
        const mention *parent = &first->parents.items[i];
        place = parent->named->index == cycle->items[1 % cycle->count] ? parent->place : place;
    }
    ingot_buffer path = ingot_new_buffer(scope);
    for (size_t i = 0; i < cycle->count && i < LONGEST_SHOWN_CYCLE; i++) {
        ingot_append_format(&path, "%s -> ", self->drafts.items[cycle->items[i]]->node.name);
    }
    if (cycle->count > LONGEST_SHOWN_CYCLE) {
        ingot_append_format(&path, "(%zu more) -> ", cycle->count - LONGEST_SHOWN_CYCLE);
    }
    ingot_fail_at(scope, place, "cycle", "references form a cycle: %s%s", path.text,
                  first->node.name);
    return ingot_hint(scope,
                      "each reads the next, so none can be built first; remove one reference");
}

/*
 * An audit's reference is an edge of the graph too. It is left out if it lies on a cycle and points
 * against `order`. The remaining edges all agree with one order, so the graph stays acyclic.
 */
static void link_audits(const compiler *self, draft *made, const graph_order *order,
                        const graph_order *with_audits)
{
    const size_t index = made->node.index;
    for (size_t i = 0; i < made->cross_audits.count; i++) {
        const cross_audit *crossing = &made->cross_audits.items[i];
        audit *checked = crossing->audit;
        for (size_t j = 0; j < crossing->mentions.count; j++) {
            const mention *other = &crossing->mentions.items[j];
            if (with_audits->component[other->named->index] != with_audits->component[index] ||
                order->position[other->named->index] < order->position[index]) {
                INGOT_PUSH(self->scope, made->parents, *other);
            } else if (!checked->deferred) {
                checked->deferred = true;
                ingot_fail_at(self->scope, checked->place, "deferred_audit",
                              "audit \"%s\" runs after \"%s\" and \"%s\" are both published",
                              checked->name, made->node.name, other->named->name);
                ingot_detail(self->scope, "it would close a cycle, so it cannot hold either back");
                diagnostics_warn(self->found, self->scope);
            }
        }
    }
}

static void install(compiler *self, const graph_order *order)
{
    ingot_scope *scope = self->scope;
    for (size_t i = 0; i < self->drafts.count; i++) {
        self->compiled->nodes.items[i] = &self->drafts.items[order->vertices[i]]->node;
    }
    for (size_t i = 0; i < self->drafts.count; i++) {
        draft *made = draft_of(self->compiled->nodes.items[i]);
        self->drafts.items[i] = made;
        made->node.index = i;
        for (size_t j = 0; j < made->parents.count; j++) {
            node_list *children = &draft_of(made->parents.items[j].named)->node.children;
            if (children->count == 0 || children->items[children->count - 1] != &made->node) {
                INGOT_PUSH(scope, *children, &made->node);
                INGOT_PUSH(scope, made->node.parents, made->parents.items[j].named);
            }
        }
    }
}

bool order_nodes(compiler *self)
{
    ingot_scope *scratch = ingot_open_scope(self->scope);
    graph edges = graph_of_parents(self, scratch);
    graph_order order = graph_sort(&edges);
    const cycle_list cycles = graph_find_cycles(&edges, &order);
    for (size_t i = 0; i < cycles.count; i++) {
        compiler_check(self, fail_cycle(self, &cycles.items[i]));
    }
    audits_attach_singular(self, &order);

    if (cycles.count == 0) {
        for (size_t i = 0; i < self->drafts.count; i++) {
            const draft *made = self->drafts.items[i];
            for (size_t j = 0; j < made->cross_audits.count; j++) {
                add_edges(&edges, made, &made->cross_audits.items[j].mentions);
            }
        }
        const graph_order with_audits = graph_sort(&edges);
        for (size_t i = 0; i < self->drafts.count; i++) {
            link_audits(self, self->drafts.items[i], &order, &with_audits);
        }
        edges = graph_of_parents(self, scratch);
        order = graph_sort(&edges);
        install(self, &order);
    }
    ingot_close_scope(scratch);
    return cycles.count == 0;
}
