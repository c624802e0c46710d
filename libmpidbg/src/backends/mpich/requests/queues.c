/* Lists MPICH's pending requests, and its unexpected messages. */
#include "requests.h"

#include "backends/mpich/product.h"

#include <stdlib.h>

static int find_lists(struct mpich *mpich)
{
    int error = mpich_find_requests(mpich);
    if (error)
        return error;
    if (!mpich->requests->layout)
        return mpich_unknown_request_layout(mpich->memory, mpich->module);
    if (mpich->requests->has_more_pools)
        return ERROR(
            MPID_ERR_UNAVAILABLE,
            "the queues of %s are unavailable: it uses several of MPICH's virtual interfaces",
            mpich->memory->target->name);
    return MPID_SUCCESS;
}

struct listing {
    request_visitor *visit_request;
    message_visitor *visit_message;
    void *data;
    const struct mpich_requests *requests;
    /* The requests that persistent ones stand for. */
    struct address_list started;
};

static bool note_started(struct mpich_requests *requests, const struct request *request, void *list)
{
    struct request started;
    return !mpich_read_started(requests, request, &started) ||
           address_list_add(list, started.address);
}

static bool list_request(struct mpich_requests *requests, const struct request *request, void *data)
{
    struct listing *listing = data;
    struct request_info info;
    enum request_reading reading = mpich_describe_request(requests, request, &info);
    return reading == READ_PARTNER || reading == READ_UNEXPECTED ||
           address_list_holds(&listing->started, request->address) ||
           listing->visit_request(listing->data, &info);
}

int mpich_visit_requests(void *state, request_visitor *visit, void *data)
{
    struct mpich *mpich = state;
    struct listing listing = {.visit_request = visit, .data = data};
    int error = find_lists(mpich);
    if (!error)
        error = mpich_visit_pending(mpich->requests, note_started, &listing.started);
    if (!error && listing.started.out_of_memory)
        error = OUT_OF_MEMORY();
    address_list_sort(&listing.started);
    if (!error)
        error = mpich_visit_pending(mpich->requests, list_request, &listing);
    free(listing.started.items);
    return error;
}

static bool list_local_message(struct mpich_requests *requests, const struct request *request,
                               void *data)
{
    struct listing *listing = data;
    struct request_info info;
    return request->head.kind != REQUEST_RECEIVE ||
           mpich_describe_request(requests, request, &info) != READ_UNEXPECTED ||
           listing->visit_message(
               listing->data,
               &(mpid_message_t){info.envelope, (info.flags & MPID_REQUEST_INFO_INTERNAL) != 0});
}

static bool list_network_message(void *data, const struct ucx_operation *operation)
{
    struct listing *listing = data;
    mpid_message_t message;
    message.is_internal = mpich_decode_ucx_tag(listing->requests, operation, &message.envelope);
    return listing->visit_message(listing->data, &message);
}

/* MPICH gives the world a part for this node, which shares its context but for two bits. */
static bool is_on_one_node(const struct mpich_requests *requests)
{
    enum { NODE_CONTEXT = 2 };
    const struct comm_info *world = &requests->comms.items[0];
    const struct comm_info *node =
        comm_index_find(&requests->comms, BY_RECEIVE_CONTEXT, NODE_CONTEXT);
    return requests->layout->active_message && node && node->size == world->size;
}

int mpich_visit_messages(void *state, message_visitor *visit, void *data)
{
    struct mpich *mpich = state;
    int error = find_lists(mpich);
    if (error)
        return error;
    if (mpich->requests->ucx.worker_count == 0 && !is_on_one_node(mpich->requests))
        return ERROR(MPID_ERR_UNAVAILABLE,
                     "the unexpected messages of %s are unavailable: its network is not UCX, and "
                     "keeps them to itself",
                     mpich->memory->target->name);
    struct listing listing = {.visit_message = visit, .data = data, .requests = mpich->requests};
    error = mpich_visit_pending(mpich->requests, list_local_message, &listing);
    return error ? error
                 : ucx_visit_unexpected(&mpich->requests->ucx, list_network_message, &listing);
}
