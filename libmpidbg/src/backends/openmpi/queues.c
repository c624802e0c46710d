/* Lists Open MPI's pending requests, from the free lists that own them, and its messages. */
#include "requests.h"

#include <string.h>

enum { MAX_OBJECT_SIZE = 1 << 14, MAX_CLASS_DEPTH = 8 };

struct listing {
    const struct ompi_requests *requests;
    request_visitor *visit_request;
    message_visitor *visit_message;
    void *data;
    bool has_ended;
    uint64_t count;
};

static int find_queues(struct openmpi *ompi)
{
    int error = ompi_find_requests(ompi);
    if (!error && !ompi->requests->is_ob1 && ompi->requests->ucx.worker_count == 0)
        return ERROR(MPID_ERR_UNAVAILABLE,
                     "the queues of %s are unavailable: its point-to-point layer is neither ob1 "
                     "nor UCX",
                     ompi->memory->target->name);
    return error;
}

/* Each item must point back to the one before it, which rules out a cycle. */
static bool read_next(struct memory *memory, mpid_address_t *address, struct ompi_list_item *item)
{
    mpid_address_t previous = *address;
    *address = item->next;
    return MEMORY_READ(memory, *address, item) && item->previous == previous;
}

/* Requests */

static void look_at(void *data, const unsigned char *bytes, mpid_address_t address)
{
    struct ompi_object object;
    struct ompi_free_list list;
    memcpy(&object, bytes, sizeof object);
    if (object.class == 0 || object.references != 1)
        return;
    memcpy(&list, bytes, sizeof list);
    if (list.object_size >= sizeof(struct ompi_request) && list.object_size <= MAX_OBJECT_SIZE &&
        list.alignment >= sizeof(uint64_t) && list.alignment <= MAX_OBJECT_SIZE &&
        list.class != 0 && list.allocations.object.references == 1 && list.allocations.length > 0)
        candidates_add(data, address);
}

/* Every kind of request has the one class among its ancestors that has the size of their start. */
static bool is_request_class(struct memory *memory, mpid_address_t address)
{
    struct ompi_class class = {.parent = address};
    for (int depth = 0; depth < MAX_CLASS_DEPTH && MEMORY_READ(memory, class.parent, &class);
         depth++)
        if (class.object_size == sizeof(struct ompi_request))
            return true;
    return false;
}

static void list_if_pending(struct listing *listing, mpid_address_t address, bool only_collectives)
{
    struct request_info info;
    if (!listing->has_ended && ompi_describe_request(listing->requests, address, &info) &&
        !(info.flags & MPID_REQUEST_INFO_COMPLETE) &&
        (!only_collectives || info.kind == MPID_REQUEST_COLLECTIVE))
        listing->has_ended = !listing->visit_request(listing->data, &info);
}

static uint64_t aligned(uint64_t number, uint64_t alignment)
{
    return (number + alignment - 1) / alignment * alignment;
}

static bool list_allocation(struct listing *listing, const struct ompi_free_list *list,
                            mpid_address_t allocation, uint64_t count)
{
    mpid_address_t address =
        aligned(allocation + sizeof(struct ompi_free_list_item), list->alignment);
    for (uint64_t i = 0; i < count; i++, address += aligned(list->object_size, list->alignment)) {
        mpid_address_t class;
        if (listing->count++ == MAX_QUEUE_LENGTH ||
            !MEMORY_READ(listing->requests->memory, address, &class) || class != list->class)
            return false;
        /* UCX's persistent requests are listed through those that they have started. */
        list_if_pending(listing, address, !listing->requests->is_ob1);
    }
    return true;
}

/* All allocations but the first have the same number of objects. */
static bool list_free_list(struct listing *listing, mpid_address_t address)
{
    struct memory *memory = listing->requests->memory;
    struct ompi_free_list list;
    if (!MEMORY_READ(memory, address, &list) || list.alignment == 0 ||
        !is_request_class(memory, list.class))
        return true;
    struct ompi_list_item item = list.allocations.sentinel;
    uint64_t count =
        list.object_count - (list.allocations.length - 1) * list.objects_per_allocation;
    address += offsetof(struct ompi_free_list, allocations.sentinel);
    for (uint64_t i = 0; i < list.allocations.length; i++, count = list.objects_per_allocation)
        if (count == 0 || !read_next(memory, &address, &item) ||
            !list_allocation(listing, &list, address, count))
            return false;
    return true;
}

static int list_free_lists(struct listing *listing)
{
    struct memory *memory = listing->requests->memory;
    struct module_ranges ranges;
    struct candidates lists = {0};
    int error = module_ranges_list(&ranges, memory->target);
    if (error)
        return error;
    struct scan scan = {memory,         look_at, &lists, sizeof(struct ompi_free_list),
                        MAX_SCAN_BYTES, false};
    for (size_t i = 0; i < ranges.count; i++)
        if (ompi_may_hold_component(&ranges, i, "mca_coll_libnbc."))
            scan_module(&scan, &ranges, ranges.items[i].module);
    module_ranges_free(&ranges);
    if (listing->requests->is_ob1 && lists.count == 0)
        return ERROR(MPID_ERR_UNAVAILABLE,
                     "the requests of %s are unavailable: it keeps them in "
                     "another way than Open MPI 4.1 or 5",
                     memory->target->name);
    for (int i = 0; i < lists.count; i++)
        if (!list_free_list(listing, lists.addresses[i]))
            return queue_damaged(memory->target, "requests");
    return MPID_SUCCESS;
}

/* UCX has no list of its sends. A blocking call's receive has no request of Open MPI's. */
static void list_posted_to_ucx(struct listing *listing, mpid_address_t link)
{
    struct request_info info;
    mpid_address_t request;
    for (size_t guess = 0; (request = ucx_request_of_link(link, guess)); guess++) {
        if (ompi_describe_request(listing->requests, request, &info) &&
            info.flags & MPID_REQUEST_INFO_UNMATCHED) {
            list_if_pending(listing, request, false);
            return;
        }
    }
}

int ompi_visit_requests(void *state, request_visitor *visit, void *data)
{
    struct openmpi *ompi = state;
    int error = find_queues(ompi);
    if (error)
        return error;
    struct listing listing = {.requests = ompi->requests, .visit_request = visit, .data = data};
    const struct address_list *posted = &ompi->requests->ucx.posted;
    for (size_t i = 0; i < posted->count; i++)
        list_posted_to_ucx(&listing, posted->items[i]);
    return list_free_lists(&listing);
}

/* Unexpected messages */

static int64_t size_of_message(const struct ompi_requests *requests, mpid_address_t address,
                               const struct ob1_fragment *fragment)
{
    struct ob1_segments segments;
    address += is_version_5(requests) ? OB1_SEGMENTS_OFFSET_5 : OB1_SEGMENTS_OFFSET_4;
    if (fragment->protocol == OB1_RENDEZVOUS || fragment->protocol == OB1_GET)
        return fragment->size >= 0 ? fragment->size : MPID_UNKNOWN;
    if (fragment->protocol == OB1_EAGER && MEMORY_READ(requests->memory, address, &segments) &&
        segments.count == 1 && segments.first_size >= OB1_EAGER_HEADER_SIZE)
        return segments.first_size - OB1_EAGER_HEADER_SIZE;
    return MPID_UNKNOWN;
}

static bool list_fragments(struct listing *listing, const struct comm_info *comm, int source,
                           mpid_address_t list)
{
    struct memory *memory = listing->requests->memory;
    struct ob1_fragment fragment;
    mpid_address_t sentinel = list + offsetof(struct ompi_list, sentinel), address = sentinel;
    if (!MEMORY_READ(memory, sentinel, &fragment.item.item))
        return false;
    while (fragment.item.item.next != sentinel && !listing->has_ended) {
        if (listing->count++ == MAX_QUEUE_LENGTH ||
            !read_next(memory, &address, &fragment.item.item) ||
            !MEMORY_READ(memory, address, &fragment) || fragment.source != source)
            return false;
        bool is_internal = fragment.tag < 0;
        mpid_envelope_t envelope = {comm->c_handle, source,
                                    is_internal ? MPID_UNKNOWN : fragment.tag,
                                    size_of_message(listing->requests, address, &fragment)};
        listing->has_ended =
            !listing->visit_message(listing->data, &(mpid_message_t){envelope, is_internal});
    }
    return true;
}

static bool list_ob1_messages(struct listing *listing, const struct comm_info *comm)
{
    /* A communicator that is being built has no queues yet, nor has a peer that never spoke. */
    mpid_address_t peers = ompi_ob1_peers(listing->requests, comm), peer;
    for (int source = 0; peers && source < peer_count(comm); source++)
        if (!MEMORY_READ(listing->requests->memory, peers + (uint64_t)source * sizeof peer,
                         &peer) ||
            (peer && !list_fragments(listing, comm, source, peer + OB1_UNEXPECTED_OFFSET)))
            return false;
    return true;
}

static bool list_ucx_message(void *data, const struct ucx_operation *operation)
{
    struct listing *listing = data;
    mpid_message_t message;
    message.is_internal = ompi_decode_ucx_tag(listing->requests, operation, &message.envelope);
    return listing->visit_message(listing->data, &message);
}

int ompi_visit_messages(void *state, message_visitor *visit, void *data)
{
    struct openmpi *ompi = state;
    int error = find_queues(ompi);
    if (error)
        return error;
    const struct ompi_requests *requests = ompi->requests;
    struct listing listing = {.requests = requests, .visit_message = visit, .data = data};
    if (!requests->is_ob1)
        return ucx_visit_unexpected(&requests->ucx, list_ucx_message, &listing);
    for (size_t i = 0; i < requests->comms.count; i++)
        if (!list_ob1_messages(&listing, &requests->comms.items[i]))
            return queue_damaged(ompi->memory->target, "unexpected messages");
    return MPID_SUCCESS;
}
