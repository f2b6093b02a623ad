#include "unit.h"

#include <stdlib.h>

#include "graph/graph.h"

enum { VERTICES = 12 };

/* Whether each vertex leads to each other, found the slow way. */
static void close_over(const graph *edges, bool reaches[VERTICES][VERTICES])
{
    for (size_t from = 0; from < VERTICES; from++) {
        for (size_t i = 0; i < edges->edges[from].count; i++) {
            reaches[from][edges->edges[from].items[i]] = true;
        }
    }
    for (size_t via = 0; via < VERTICES; via++) {
        for (size_t from = 0; from < VERTICES; from++) {
            for (size_t to = 0; to < VERTICES; to++) {
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
            }
        }
    }
}

static bool order_agrees(const graph *edges)
{
    bool reaches[VERTICES][VERTICES] = {0};
    close_over(edges, reaches);
    const graph_order order = graph_sort(edges);
    size_t cyclic_groups = 0;
    bool agrees = true;
    for (size_t from = 0; from < VERTICES; from++) {
        cyclic_groups += reaches[from][from] && order.component[from] == from;
        for (size_t to = 0; to < VERTICES; to++) {
            const bool together = from == to || (reaches[from][to] && reaches[to][from]);
            agrees &= together == (order.component[from] == order.component[to]);
            agrees &= together || !reaches[from][to] || order.position[to] < order.position[from];
        }
    }
    return agrees && graph_find_cycles(edges, &order).count == cyclic_groups;
}

TEST(sorting_agrees_with_reachability_on_random_graphs)
{
    unsigned seed = 1;
    for (int round = 0; round < 300; round++) {
        graph edges = graph_new(scope, VERTICES);
        for (int i = rand_r(&seed) % (2 * VERTICES); i > 0; i--) {
            const size_t from = (size_t)rand_r(&seed) % VERTICES;
            graph_add_edge(&edges, from, (size_t)rand_r(&seed) % VERTICES);
        }
        CU_ASSERT_TRUE_FATAL(order_agrees(&edges));
    }
}

TEST(a_cycle_far_deeper_than_the_stack_is_found)
{
    const size_t count = 200000;
    graph edges = graph_new(scope, count);
    for (size_t i = 0; i < count; i++) {
        graph_add_edge(&edges, i, (i + 1) % count);
    }
    const graph_order order = graph_sort(&edges);
    const cycle_list cycles = graph_find_cycles(&edges, &order);
    CU_ASSERT_EQUAL_FATAL(cycles.count, 1);
    CU_ASSERT_EQUAL(cycles.items[0].count, count);
    CU_ASSERT_EQUAL(cycles.items[0].items[1], 1);
}
