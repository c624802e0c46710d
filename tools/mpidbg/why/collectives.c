/*
 * A collective waits for the members that aren't in it. But such a member may have left it already.
 * So a collective needs all of them only if no rank can leave it early. Otherwise it needs those
 * that the MPI's own requests name, and without those it is uncertain which. It is certain to wait
 * only if it has too little data to be still at work on that.
 */
#include "waits.h"

#include "answers/order.h"

/*
 * Where each rank names another root, edges to all absent members would cost ranks squared. Past
 * this many for each rank of the job, a collective gets a few, and one to "any member".
 */
enum { EDGES_PER_RANK = 16, FEW_EDGES = 64 };

static bool is_one_of(const char *name, const char *const names[])
{
    for (; name && *names; names++)
        if (strcmp(name, *names) == 0)
            return true;
    return false;
}

static bool carries_no_data(const char *name)
{
    static const char *const names[] = {
        "MPI_Barrier",    "MPI_Finalize",        "MPI_Comm_dup",        "MPI_Comm_dup_with_info",
        "MPI_Comm_split", "MPI_Comm_split_type", "MPI_Comm_create",     "MPI_Cart_create",
        "MPI_Cart_sub",   "MPI_Graph_create",    "MPI_Intercomm_merge", NULL};
    return is_one_of(name, names);
}

static bool needs_every_member(const struct arrival *arrival)
{
    static const char *const names[] = {"MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall",
                                        "MPI_Reduce_scatter_block", NULL};
    if (arrival->thread->call.kind == MPID_CALL_FINALIZE)
        return true;
    /* In an intercommunicator, a rank needs only the other group. */
    return arrival->comm && arrival->comm->groups[1].runs.count == 0 &&
           (carries_no_data(arrival->name) || is_one_of(arrival->name, names));
}

static int compare_calls(const struct arrival *a, const struct arrival *b)
{
    ORDER_BY(compare_addresses(a->comm, b->comm));
    return compare_addresses(a->name, b->name);
}

static int by_collective(const void *first, const void *second)
{
    const struct arrival *a = first, *b = second;
    ORDER_BY(compare_calls(a, b));
    ORDER_BY(COMPARE(a->root, b->root));
    return COMPARE(a->rank, b->rank);
}

/* The arrivals at one collective, in order of rank. */
struct collective {
    const struct arrival *arrivals;
    size_t count;
    const struct comm *comm;
};

static int by_rank(const void *rank, const void *arrival)
{
    return COMPARE(*(const int *)rank, ((const struct arrival *)arrival)->rank);
}

static bool has_entered(const struct collective *collective, int rank)
{
    return bsearch(&rank, collective->arrivals, collective->count, sizeof(struct arrival), by_rank);
}

/* Returns whether all absent members are linked. */
static bool link_absent(struct waits *waits, const struct collective *collective, int node,
                        size_t most)
{
    for (int group = 0; group < 2; group++) {
        struct rank_cursor cursor = {.set = &collective->comm->groups[group]};
        for (int rank; (rank = rank_cursor_next(&cursor)) >= 0;) {
            if (has_entered(collective, rank))
                continue;
            if (waits->graph.nodes.items[node].edges.count == most)
                return false;
            graph_link(&waits->graph, node, rank);
        }
    }
    return true;
}

/*
 * Whether the MPI still expects a part of the collective from an absent member. One that had left
 * would have sent it. That says nothing beside a nonblocking collective, in which a member takes
 * part from inside any call.
 */
static bool awaits_absent_member(const struct waits *waits, const struct collective *collective,
                                 const struct arrival *arrival)
{
    const unsigned wanted = MPID_REQUEST_INFO_INTERNAL | MPID_REQUEST_INFO_UNMATCHED;
    const request_array *requests = &waits->job->ranks[arrival->rank]->requests;
    bool is_found = false;
    for (size_t i = 0; i < requests->count && arrival->name; i++) {
        const struct request *request = &requests->items[i];
        if (request->kind == MPID_REQUEST_COLLECTIVE)
            return false;
        is_found |= (request->flags & wanted) == wanted && request->peer >= 0 &&
                    !has_entered(collective, request->peer);
    }
    return is_found;
}

/* Adds the peers of the MPI's own requests. False if these don't show what the arrival waits for.
 */
static bool add_awaited_peers(const struct waits *waits, const struct arrival *arrival,
                              rank_array *peers)
{
    const struct rank *rank = waits->job->ranks[arrival->rank];
    size_t known = peers->count;
    for (size_t i = 0; i < rank->threads.count; i++)
        if (&rank->threads.items[i] != arrival->thread && is_in_mpi(&rank->threads.items[i]))
            return false;
    for (size_t i = 0; i < rank->requests.count; i++) {
        const struct request *request = &rank->requests.items[i];
        bool is_internal = request->flags & MPID_REQUEST_INFO_INTERNAL;
        if (request->kind == MPID_REQUEST_COLLECTIVE || (is_internal && request->peer < 0))
            return false;
        if (is_internal)
            APPEND(peers, request->peer);
    }
    return arrival->name && peers->count > known;
}

/*
 * Returns false, with nothing linked, unless every arrival shows its peers. Ranks in a collective
 * over groups may be in different ones, as by a wrong tag, so these may wait only for each other.
 */
static bool link_awaited(struct waits *waits, const struct collective *collective, int node)
{
    rank_array peers = {0};
    bool is_shown = true;
    for (size_t i = 0; i < collective->count && is_shown; i++)
        is_shown = add_awaited_peers(waits, &collective->arrivals[i], &peers);
    rank_array_sort(&peers);
    for (size_t i = 0; i < peers.count && is_shown; i++)
        if (!has_entered(collective, peers.items[i]))
            graph_link(&waits->graph, node, peers.items[i]);
    bool wait_for_each_other = is_shown && waits->graph.nodes.items[node].edges.count == 0 &&
                               is_collective_over_groups(&collective->arrivals->thread->call);
    for (size_t i = 0; i < collective->count && wait_for_each_other; i++) {
        const struct arrival *arrival = &collective->arrivals[i];
        peers.count = 0;
        add_awaited_peers(waits, arrival, &peers);
        for (size_t k = 0; k < peers.count; k++)
            graph_link(&waits->graph, arrival->node, peers.items[k]);
        waits->graph.nodes.items[arrival->node].doubt = DOUBT_COLLECTIVE;
    }
    free(peers.items);
    return is_shown;
}

static void link_members(struct waits *waits, const struct collective *collective, int node,
                         bool needs_all, size_t *edges_left)
{
    struct wait_graph *graph = &waits->graph;
    if (!needs_all && link_awaited(waits, collective, node))
        return;
    if (!link_absent(waits, collective, node, needs_all ? SIZE_MAX : *edges_left + FEW_EDGES))
        for (int group = 0; group < 2; group++)
            graph_link(graph, node, any_member_node(waits, &collective->comm->groups[group]));
    struct node *made = &graph->nodes.items[node];
    made->is_uncertain = !needs_all && (made->edges.count > 1 || !collective->arrivals->comm);
    *edges_left -= made->edges.count < *edges_left ? made->edges.count : *edges_left;
}

static bool has_little_data(const struct arrival *arrival)
{
    int64_t bytes = arrival->thread->call.bytes;
    return carries_no_data(arrival->name) ||
           (arrival->name && arrival->comm && bytes >= 0 && bytes <= MAX_QUICK_BYTES);
}

static void link_collective(struct waits *waits, const struct collective *collective,
                            size_t *edges_left)
{
    const struct arrival *first = collective->arrivals;
    struct wait_graph *graph = &waits->graph;
    bool needs_all = needs_every_member(first), is_quick = true, is_awaited = false;
    /* Ranks leave MPI_Init at very different times. */
    bool goes_on = first->thread->call.kind == MPID_CALL_INIT;
    int node = graph_add(graph, NEED_NOTHING, DOUBT_NONE);
    for (const struct arrival *arrival = first; arrival < first + collective->count; arrival++) {
        graph_link(graph, arrival->node, node);
        is_awaited |= awaits_absent_member(waits, collective, arrival);
        is_quick &= has_little_data(arrival);
        goes_on |= arrival->thread->call.is_working ||
                   (!needs_all && arrival->thread->progress == PROGRESS_MADE);
    }
    link_members(waits, collective, node, needs_all, edges_left);
    struct node *made = &graph->nodes.items[node];
    waits->may_be_busy |= made->edges.count == 0 && !is_quick;
    if (made->edges.count > 0 && !goes_on)
        made->need = needs_all ? NEED_ALL : NEED_ANY;
    made->doubt = is_quick || is_awaited ? DOUBT_NONE : DOUBT_COLLECTIVE;
}

/* An unknown root may be any other, so then roots don't tell a call's collectives apart. */
static void forget_roots_beside_unknown(struct arrival arrivals[], size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (compare_calls(&arrivals[i - 1], &arrivals[i]) == 0 &&
            arrivals[i - 1].root == MPID_UNKNOWN)
            arrivals[i].root = MPID_UNKNOWN;
}

static int by_name_then_comm(const void *first, const void *second)
{
    const struct arrival *a = first, *b = second;
    ORDER_BY(compare_addresses(a->name, b->name));
    return compare_addresses(a->comm, b->comm);
}

/* An unknown communicator may be any other, so then none is trusted for that call. */
static void forget_comms_beside_unknown(struct arrival arrivals[], size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (arrivals[i - 1].name == arrivals[i].name && !arrivals[i - 1].comm)
            arrivals[i] = (struct arrival){.rank = arrivals[i].rank,
                                           .thread = arrivals[i].thread,
                                           .node = arrivals[i].node,
                                           .name = arrivals[i].name,
                                           .root = MPID_UNKNOWN};
}

void link_collectives(struct waits *waits)
{
    struct arrival *arrivals = waits->arrivals.items;
    size_t count = waits->arrivals.count, edges_left = (size_t)EDGES_PER_RANK * waits->job->size;
    SORT(&waits->arrivals, by_name_then_comm);
    forget_comms_beside_unknown(arrivals, count);
    SORT(&waits->arrivals, by_collective);
    forget_roots_beside_unknown(arrivals, count);
    SORT(&waits->arrivals, by_collective);
    for (size_t start = 0, end; start < count; start = end) {
        const struct arrival *first = &arrivals[start];
        end = start + 1;
        while (end < count && compare_calls(first, &arrivals[end]) == 0 &&
               first->root == arrivals[end].root)
            end++;
        struct collective collective = {first, end - start,
                                        first->comm ? first->comm : &waits->world};
        link_collective(waits, &collective, &edges_left);
    }
}
