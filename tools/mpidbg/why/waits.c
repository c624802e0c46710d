#include "waits.h"

#include "answers/order.h"
#include "state/frames.h"

#include <search.h>

struct set_node {
    const struct rank_set *members;
    int node;
};

static int by_set(const void *a, const void *b)
{
    return compare_addresses(((const struct set_node *)a)->members,
                             ((const struct set_node *)b)->members);
}

int any_member_node(struct waits *waits, const struct rank_set *members)
{
    struct set_node key = {.members = members},
                    **known = tfind(&key, &waits->any_member_nodes, by_set);
    if (known)
        return (*known)->node;
    key.node = graph_add(&waits->graph, NEED_ANY, DOUBT_NONE);
    waits->graph.nodes.items[key.node].is_any_member = true;
    struct rank_cursor cursor = {.set = members};
    for (int rank; (rank = rank_cursor_next(&cursor)) >= 0;)
        graph_link(&waits->graph, key.node, rank);
    checked(tsearch(memcpy(checked(malloc(sizeof key)), &key, sizeof key), &waits->any_member_nodes,
                    by_set));
    return key.node;
}

/* The ranks that `rank` can exchange messages with. */
static const struct rank_set *peers_of(const struct waits *waits, int rank,
                                       const struct comm_view *view)
{
    const struct comm *comm = comm_of(view) ? view->comm : &waits->world;
    return &comm->groups[comm->groups[1].runs.count > 0 && rank_set_has(&comm->groups[0], rank)];
}

static bool is_quick(const struct request *request)
{
    return request->bytes >= 0 && request->bytes <= MAX_QUICK_BYTES;
}

static bool has_met_its_match(const struct waits *waits, struct endpoint endpoint)
{
    const struct matching *matching = &waits->matching;
    if (endpoint.request->flags & MPID_REQUEST_INFO_MATCHED)
        return true;
    if (endpoint.request->kind == MPID_REQUEST_SEND)
        return find_match(&matching->receives, endpoint) == MATCH_YES;
    return find_match(&matching->sends, endpoint) == MATCH_YES ||
           find_match(&matching->messages, endpoint) == MATCH_YES;
}

static bool may_be_in_flight(const struct waits *waits, struct endpoint endpoint)
{
    const struct request *request = endpoint.request;
    if (request->flags & MPID_REQUEST_INFO_UNMATCHED || is_quick(request))
        return false;
    if (request->kind == MPID_REQUEST_SEND)
        return request->peer >= 0 ? waits->may_be_receiving[request->peer]
                                  : waits->any_may_be_receiving;
    const struct rank *sender = request->peer >= 0 ? waits->job->ranks[request->peer] : NULL;
    return !sender || sender->requests_error ||
           find_match(&waits->matching.sends, endpoint) == MATCH_MAYBE;
}

static enum doubt doubt_about_message(const struct waits *waits, struct endpoint endpoint)
{
    const struct request *request = endpoint.request;
    /* Without its members, a communicator may hold ranks of another job. */
    if (request->peer < 0 && request->view && !request->view->comm)
        return DOUBT_ARGUMENTS;
    if (!may_be_in_flight(waits, endpoint))
        return DOUBT_NONE;
    return request->peer == MPID_UNKNOWN ? DOUBT_ARGUMENTS : DOUBT_TRANSFER;
}

static int request_node(struct waits *waits, int rank, const struct thread *thread,
                        const struct request *request)
{
    struct wait_graph *graph = &waits->graph;
    bool is_complete = request->flags & MPID_REQUEST_INFO_COMPLETE;
    if (request->kind == MPID_REQUEST_COLLECTIVE && !is_complete) {
        int node = graph_add(graph, NEED_ALL, DOUBT_NONE);
        APPEND(&waits->arrivals,
               (struct arrival){rank, thread, node, comm_of(request->view), NULL, MPID_UNKNOWN});
        return node;
    }
    if (is_complete || request->kind == MPID_REQUEST_OTHER || request->peer == MPID_PROC_NULL)
        return graph_add(graph, NEED_NOTHING, DOUBT_NONE);
    struct endpoint endpoint = endpoint_of(rank, request);
    bool is_matched = has_met_its_match(waits, endpoint);
    waits->may_be_busy |= is_matched && !is_quick(request);
    int node = graph_add(graph, is_matched ? NEED_NOTHING : NEED_ALL,
                         doubt_about_message(waits, endpoint));
    graph->nodes.items[node].is_uncertain =
        request->peer == MPID_UNKNOWN || (request->peer < 0 && !comm_of(request->view));
    /* A matched message still needs its peer to enter MPI, so the edge is kept for showing. */
    if (request->peer >= 0)
        graph_link(graph, node, request->peer);
    else if (!is_matched)
        graph_link(graph, node, any_member_node(waits, peers_of(waits, rank, request->view)));
    return node;
}

static void link_requests(struct waits *waits, int rank, const struct thread *thread, int node)
{
    const request_array *requests = &thread->call.requests;
    /* MPI_Waitany passes over a persistent request that isn't active, and MPI_Sendrecv a half. */
    for (size_t i = 0; i < requests->count; i++)
        if (!(requests->items[i].flags & MPID_REQUEST_INFO_COMPLETE))
            graph_link(&waits->graph, node, request_node(waits, rank, thread, &requests->items[i]));
}

/* A loop may poll for other messages too than the one that it was seen to. */
static void link_pending_receives(struct waits *waits, int rank, const struct thread *thread,
                                  int node)
{
    const request_array *requests = &waits->job->ranks[rank]->requests;
    for (size_t i = 0; i < requests->count; i++)
        if (is_pending(&requests->items[i], MPID_REQUEST_RECEIVE))
            graph_link(&waits->graph, node, request_node(waits, rank, thread, &requests->items[i]));
}

static int call_node(struct waits *waits, int rank, const struct thread *thread)
{
    const struct call *call = &thread->call;
    struct wait_graph *graph = &waits->graph;
    bool is_polling = call->is_poll || thread->polls_with;
    if (call->kind == MPID_CALL_OTHER && !thread->polls_with)
        return graph_add(graph, NEED_NOTHING, DOUBT_NONE);
    int node = graph_add(graph, is_polling || call->waits_for_any ? NEED_ANY : NEED_ALL,
                         is_polling ? DOUBT_POLLING : DOUBT_NONE);
    if (call->kind >= MPID_CALL_COLLECTIVE) {
        const struct comm *comm = is_collective_over_groups(call) ? NULL : comm_of(call->view);
        APPEND(&waits->arrivals,
               (struct arrival){rank, thread, node, comm, call->name, call->root});
        return node;
    }
    link_requests(waits, rank, thread, node);
    if (is_polling)
        link_pending_receives(waits, rank, thread, node);
    if (graph->nodes.items[node].edges.count > 0)
        return node;
    if (call->requests.count > 0) {
        graph->nodes.items[node].need = NEED_NOTHING;
    } else {
        graph->nodes.items[node].doubt = DOUBT_ARGUMENTS;
        graph->nodes.items[node].is_uncertain = true;
        graph_link(graph, node, any_member_node(waits, &waits->world.groups[0]));
    }
    return node;
}

bool is_computing(const struct thread *thread)
{
    return !is_in_mpi(thread) && thread->activity == ACTIVITY_RUNNING &&
           !(thread->frames.count > 0 && is_thread_pool(thread->frames.items[0].module));
}

static bool has_request_with(const struct rank *rank, enum mpid_request_info_bitmap_t flag)
{
    for (size_t i = 0; i < rank->requests.count; i++)
        if (rank->requests.items[i].flags & flag)
            return true;
    return false;
}

static enum doubt doubt_about(const struct rank *rank, const struct thread *thread)
{
    if (!is_in_mpi(thread))
        return DOUBT_THREAD;
    if (thread->progress == PROGRESS_UNWATCHED || thread->activity == ACTIVITY_STOPPED)
        return DOUBT_UNWATCHED;
    if (thread->progress == PROGRESS_NONE_SEEN)
        return DOUBT_UNCOUNTED;
    if (thread->activity == ACTIVITY_STARVED)
        return DOUBT_STARVED;
    /* The message that it waits for may be queued behind one that is in flight. */
    return has_request_with(rank, MPID_REQUEST_INFO_MATCHED) ? DOUBT_TRANSFER : DOUBT_NONE;
}

static void link_threads(struct waits *waits, int number)
{
    const struct rank *rank = waits->job->ranks[number];
    for (size_t i = 0; i < rank->threads.count; i++) {
        const struct thread *thread = &rank->threads.items[i];
        bool goes_on = thread->call.is_working || thread->call.is_aborting || is_computing(thread);
        int node =
            graph_add(&waits->graph, goes_on ? NEED_NOTHING : NEED_ANY, doubt_about(rank, thread));
        waits->may_be_busy |= thread->call.is_working;
        graph_link(&waits->graph, number, node);
        int call =
            is_in_mpi(thread) && !thread->call.is_aborting ? call_node(waits, number, thread) : -1;
        /* A call that is at work has entered its collective, but waits for nobody. */
        if (call >= 0 && !thread->call.is_working)
            graph_link(&waits->graph, node, call);
    }
}

bool is_stopped(const struct rank *rank)
{
    return rank->threads.count > 0 && rank->threads.items[0].activity == ACTIVITY_STOPPED;
}

static enum rank_state state_of(const struct rank *rank, bool are_all_stopped)
{
    if (!rank || rank->error)
        return RANK_NOT_READ;
    if (rank->is_gone)
        return RANK_GONE;
    for (size_t i = 0; i < rank->threads.count; i++)
        if (rank->threads.items[i].call.is_aborting)
            return RANK_ABORTING;
    if (is_stopped(rank) && !are_all_stopped)
        return RANK_STOPPED;
    for (size_t i = 0; i < rank->threads.count; i++)
        if (rank->threads.items[i].progress == PROGRESS_MADE)
            return RANK_PROGRESSING;
    return rank->threads.count > 0 && is_in_mpi(leading_thread(rank)) ? RANK_IN_MPI : RANK_OUTSIDE;
}

static void note_receivers(struct waits *waits)
{
    for (int i = 0; i < waits->job->size; i++)
        waits->may_be_receiving[i] = !waits->job->ranks[i] || waits->job->ranks[i]->requests_error;
    for (size_t i = 0; i < waits->matching.receives.count; i++) {
        const struct endpoint *receive = &waits->matching.receives.items[i];
        if (!(receive->request->flags & MPID_REQUEST_INFO_UNMATCHED) && !is_quick(receive->request))
            waits->may_be_receiving[receive->receiver] = true;
    }
    for (int i = 0; i < waits->job->size; i++)
        waits->any_may_be_receiving |= waits->may_be_receiving[i];
}

void waits_build(struct waits *waits, const struct job *job)
{
    size_t room = (size_t)job->size + 1;
    *waits = (struct waits){.job = job,
                            .matching = matching_of(job),
                            .graph = {.rank_count = job->size},
                            .states = checked(calloc(room, sizeof *waits->states)),
                            .may_be_receiving = checked(calloc(room, sizeof(bool)))};
    bool are_all_stopped = true;
    for (int i = 0; i < job->size; i++)
        are_all_stopped &=
            !job->ranks[i] || job->ranks[i]->threads.count == 0 || is_stopped(job->ranks[i]);
    for (int i = 0; i < job->size; i++) {
        rank_set_add(&waits->world.groups[0], i);
        waits->states[i] = state_of(job->ranks[i], are_all_stopped);
        graph_add(&waits->graph, waits->states[i] == RANK_IN_MPI ? NEED_ANY : NEED_NOTHING,
                  DOUBT_NONE);
    }
    note_receivers(waits);
    for (int i = 0; i < job->size; i++)
        if (waits->states[i] != RANK_NOT_READ)
            link_threads(waits, i);
    link_collectives(waits);
}

void waits_free(struct waits *waits)
{
    matching_free(&waits->matching);
    graph_free(&waits->graph);
    rank_set_free(&waits->world.groups[0]);
    tdestroy(waits->any_member_nodes, free);
    free(waits->arrivals.items);
    free(waits->states);
    free(waits->may_be_receiving);
}
