#include "wait_graph.h"

int graph_add(struct wait_graph *graph, enum need need, enum doubt doubt)
{
    APPEND(&graph->nodes, (struct node){.need = need, .doubt = doubt});
    return (int)graph->nodes.count - 1;
}

void graph_link(struct wait_graph *graph, int from, int to)
{
    APPEND(&graph->nodes.items[from].edges, to);
}

void graph_free(struct wait_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        free(graph->nodes.items[i].edges.items);
    free(graph->nodes.items);
}

/* The nodes that wait for node n are waiters[starts[n]] up to waiters[starts[n + 1]]. */
struct reversed {
    size_t *starts;
    int *waiters;
};

static struct reversed reverse(const struct wait_graph *graph)
{
    size_t count = graph->nodes.count, *starts = checked(calloc(count + 2, sizeof *starts));
    for (size_t n = 0; n < count; n++)
        for (size_t i = 0; i < graph->nodes.items[n].edges.count; i++)
            starts[graph->nodes.items[n].edges.items[i] + 2]++;
    for (size_t n = 0; n < count; n++)
        starts[n + 2] += starts[n + 1];
    int *waiters = checked(calloc(starts[count + 1] + 1, sizeof *waiters));
    for (size_t n = 0; n < count; n++)
        for (size_t i = 0; i < graph->nodes.items[n].edges.count; i++)
            waiters[starts[graph->nodes.items[n].edges.items[i] + 1]++] = (int)n;
    return (struct reversed){starts, waiters};
}

bool *graph_find_stuck(const struct wait_graph *graph, bool doubts_free)
{
    size_t count = graph->nodes.count;
    struct reversed reversed = reverse(graph);
    size_t *missing = checked(calloc(count + 1, sizeof *missing));
    ARRAY_OF(int) freed = {0};
    for (size_t n = 0; n < count; n++) {
        const struct node *node = &graph->nodes.items[n];
        if (node->need != NEED_NOTHING && !(doubts_free && node->doubt))
            missing[n] = node->need == NEED_ALL ? node->edges.count : 1;
        if (missing[n] == 0)
            APPEND(&freed, (int)n);
    }
    while (freed.count > 0) {
        int node = freed.items[--freed.count];
        for (size_t i = reversed.starts[node]; i < reversed.starts[node + 1]; i++) {
            int waiter = reversed.waiters[i];
            if (missing[waiter] > 0 && --missing[waiter] == 0)
                APPEND(&freed, waiter);
        }
    }
    bool *stuck = checked(calloc(count + 1, sizeof *stuck));
    for (size_t n = 0; n < count; n++)
        stuck[n] = missing[n] > 0;
    free(freed.items);
    free(missing);
    free(reversed.starts);
    free(reversed.waiters);
    return stuck;
}

/* A stuck rank that the node waits for, and `self` only if there is no other; or else -1. */
static int next_stuck_rank(const struct wait_graph *graph, const bool stuck[], int from, int self)
{
    const struct node *node = &graph->nodes.items[from];
    int found = -1;
    for (size_t i = 0; i < node->edges.count && (found < 0 || found == self); i++) {
        int to = node->edges.items[i];
        if (stuck[to] && to >= graph->rank_count)
            to = next_stuck_rank(graph, stuck, to, self);
        if (to >= 0 && stuck[to])
            found = to;
    }
    return found;
}

rank_array graph_find_cycle(const struct wait_graph *graph, const bool stuck[])
{
    rank_array cycle = {0};
    int *next = checked(malloc(((size_t)graph->rank_count + 1) * sizeof *next)), rank = -1;
    for (int i = graph->rank_count - 1; i >= 0; i--) {
        next[i] = -1;
        rank = stuck[i] ? i : rank;
    }
    while (rank >= 0 && next[rank] < 0) {
        next[rank] = next_stuck_rank(graph, stuck, rank, rank);
        rank = next[rank];
    }
    if (rank >= 0) {
        int lowest = rank;
        for (int i = next[rank]; i != rank; i = next[i])
            lowest = i < lowest ? i : lowest;
        for (int i = lowest; cycle.count == 0 || i != lowest; i = next[i])
            APPEND(&cycle, i);
    }
    free(next);
    return cycle;
}

void graph_walk(const struct wait_graph *graph, int node, struct walk *walk)
{
    const struct node *from = &graph->nodes.items[node];
    if (from->is_uncertain && !walk->with_uncertain)
        return;
    for (size_t i = 0; i < from->edges.count && walk->ranks.count < walk->most; i++) {
        int to = from->edges.items[i];
        if ((to == walk->self && from->is_any_member) ||
            (walk->visits && walk->visits[to] == walk->stamp))
            continue;
        if (walk->visits)
            walk->visits[to] = walk->stamp;
        if (to < graph->rank_count)
            APPEND(&walk->ranks, to);
        else
            graph_walk(graph, to, walk);
    }
}
