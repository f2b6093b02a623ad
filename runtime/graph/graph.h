/* A directed graph over the numbers from 0 to `count`. Nothing here recurses, and all is linear. */
#pragma once

#include <ingot/toolkit.h>

typedef INGOT_LIST(size_t) vertex_list;

typedef struct graph {
    ingot_scope *scope;
    size_t count;
    vertex_list *edges; /* for each vertex, those that it points at */
} graph;

graph graph_new(ingot_scope *scope, size_t count);
void graph_add_edge(graph *self, size_t from, size_t to);

typedef struct graph_order {
    /* Each vertex comes after all that it points at, but for those in a cycle with it. */
    size_t *vertices;
    size_t *position;  /* by vertex: where it is in `vertices` */
    size_t *component; /* by vertex: the same for two that lie on one cycle */
} graph_order;

graph_order graph_sort(const graph *self);

/* One shortest cycle from each group of vertices that lie on cycles together. */
typedef INGOT_LIST(vertex_list) cycle_list;
cycle_list graph_find_cycles(const graph *self, const graph_order *order);
