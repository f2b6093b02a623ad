#include "unit.h"

#include "base/diff.h"
#include "run/schedule.h"

typedef struct graph_fixture {
    ingot_scope *scope;
    node_list nodes;
    bool has_work[26];
    ingot_buffer skipped;
} graph_fixture;

static void note_skip(void *argument, const node *skipped, const node *cause)
{
    graph_fixture *self = argument;
    ingot_append_format(&self->skipped, "%s<%s ", skipped->name, cause->name);
}

/* Nodes are the letters of `names`, in order; those in upper case have no work. `edges` are pairs
 * of letters, parent first. */
static schedule *plan(graph_fixture *self, const char *names, const char *edges)
{
    ingot_scope *scope = self->scope;
    node *nodes = ingot_allocate(scope, strlen(names) * sizeof *nodes);
    for (size_t i = 0; names[i] != '\0'; i++) {
        nodes[i] = (node){.index = i, .name = ingot_copy_bytes(scope, names + i, 1)};
        self->has_work[i] = names[i] >= 'a';
        INGOT_PUSH(scope, self->nodes, &nodes[i]);
    }
    for (size_t i = 0; i + 1 < strlen(edges); i += 3) {
        node *parent = &nodes[strcspn(names, (char[]){edges[i], '\0'})];
        node *child = &nodes[strcspn(names, (char[]){edges[i + 1], '\0'})];
        INGOT_PUSH(scope, parent->children, child);
        INGOT_PUSH(scope, child->parents, parent);
    }
    self->skipped = ingot_new_buffer(scope);
    return schedule_new(scope, &self->nodes, self->has_work, note_skip, self);
}

static const char *run_one_at_a_time(ingot_scope *scope, schedule *order, const char *failing)
{
    ingot_buffer taken = ingot_new_buffer(scope);
    for (const node *next = schedule_take(order); next != NULL; next = schedule_take(order)) {
        ingot_append(&taken, next->name);
        CU_ASSERT_FALSE(schedule_is_over(order));
        schedule_finish(order, next, !ingot_equal(next->name, failing));
    }
    CU_ASSERT(schedule_is_over(order));
    return taken.text;
}

TEST(the_longest_remaining_path_goes_first)
{
    graph_fixture graph = {scope};
    ASSERT_TEXT(run_one_at_a_time(scope, plan(&graph, "abcdef", "bc de ef"), NULL), "dbeacf");
}

TEST(a_node_waits_for_every_parent)
{
    graph_fixture graph = {scope};
    schedule *order = plan(&graph, "abc", "ac bc");
    const node *first = schedule_take(order);
    const node *second = schedule_take(order);
    schedule_finish(order, first, true);
    CU_ASSERT_PTR_NULL(schedule_take(order));
    schedule_finish(order, second, true);
    ASSERT_TEXT(run_one_at_a_time(scope, order, NULL), "c");
}

TEST(a_failure_skips_descendants_through_nodes_without_work)
{
    graph_fixture graph = {scope};
    ASSERT_TEXT(run_one_at_a_time(scope, plan(&graph, "aBcde", "aB Bc cd"), "a"), "ae");
    ASSERT_TEXT(graph.skipped.text, "c<a d<a ");
}

TEST(a_diff_shows_changes_with_their_neighbours)
{
    ASSERT_TEXT(diff_lines(scope, "1\n2\n3\n4\n5\n6\n7\n8\n9", "1\nx\n3\n4\n5\n6\n7\n8\n9\ny"),
                " 1\n-2\n+x\n 3\n 4\n ...\n 8\n 9\n+y");
    ASSERT_TEXT(diff_lines(scope, "same", "same"), "");
}
