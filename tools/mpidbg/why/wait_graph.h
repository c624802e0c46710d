/*
 * A wait-for graph with AND and OR waits.
 *
 * The first nodes are the ranks. A rank goes on if any of its threads does, a thread if its call's
 * requests do, and so on down to other ranks. Ranks that wait for the same set share one node for
 * it, so a collective has as many edges as members.
 */
#ifndef MPIDBG_TOOL_WAIT_GRAPH_H
#define MPIDBG_TOOL_WAIT_GRAPH_H

#include "state/rank_set.h"

/* Why a wait may end by itself after all. */
enum doubt {
    DOUBT_NONE,
    DOUBT_UNWATCHED,
    DOUBT_UNCOUNTED,
    DOUBT_STARVED,
    DOUBT_POLLING,
    DOUBT_THREAD,
    DOUBT_TRANSFER,
    DOUBT_COLLECTIVE,
    DOUBT_ARGUMENTS,
    DOUBT_COUNT
};

enum need {
    /* The node goes on whatever its edges do. */
    NEED_NOTHING,
    NEED_ALL,
    NEED_ANY
};

struct node {
    enum need need;
    enum doubt doubt;
    /* It stands for every member of a communicator, and the waiting rank is one of them. */
    bool is_any_member;
    /* It waits for some of its edges, and which of them can't be read. */
    bool is_uncertain;
    ARRAY_OF(int) edges;
};

struct wait_graph {
    int rank_count;
    ARRAY_OF(struct node) nodes;
};

/* Returns the node's number. */
int graph_add(struct wait_graph *graph, enum need need, enum doubt doubt);
void graph_link(struct wait_graph *graph, int from, int to);
void graph_free(struct wait_graph *graph);

/* Returns, for free(), whether each node can never go on. A doubt may be taken to free its node. */
bool *graph_find_stuck(const struct wait_graph *graph, bool doubts_free);

/* Returns a cycle of stuck ranks, starting with its lowest. It is empty if there is none. */
rank_array graph_find_cycle(const struct wait_graph *graph, const bool stuck[]);

/*
 * Adds the ranks that a node waits for directly, until there are `most`. `self` is left out of
 * "any member". If `visits` isn't NULL, nodes that it marks with `stamp` are passed over, and those
 * that are reached are marked. The edges of uncertain nodes are followed only `with_uncertain`.
 */
struct walk {
    rank_array ranks;
    size_t most;
    int self;
    bool with_uncertain;
    int *visits, stamp;
};

void graph_walk(const struct wait_graph *graph, int node, struct walk *walk);

#endif
