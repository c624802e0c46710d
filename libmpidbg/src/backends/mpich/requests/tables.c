/* Finds MPICH's pool of requests, and works out their layout from those in use. */
#include "requests.h"

#include "backends/mpich/product.h"
#include "backends/scan.h"

#include <stdlib.h>

static const struct request_layout layouts[] = {
    /* clang-format off */
    /* 4.0, without shared memory of its own, as Debian builds it. */
    {BEFORE_4_3, .collective_kind = 10, .comm = 40, .started = 72, .device = 176, .size = 272},
    /* 4.1 and 4.2 */
    {BEFORE_4_3, .collective_kind = 11, .comm = 32, .started = 64, .device = 200,
     .active_message = -48, .context = -8, .source = -12, .tag = -4},
    {BEFORE_4_3, .collective_kind = 11, .comm = 32, .started = 64, .device = 256,
     .active_message = -48, .context = -8, .source = -12, .tag = -4},
    /* Since then, the source and the tag are in the request's status. */
    {VERSION_4_3, .collective_kind = 11, .comm = 32, .started = 64, .device = 256,
     .active_message = -48, .context = -12, .source = 48, .tag = 52},
    {FROM_5_0, .collective_kind = 11, .comm = 32, .started = 64, .device = 256,
     .active_message = -64, .context = -24, .source = 48, .tag = 52},
    {STANDARD_ABI, .collective_kind = 11, .comm = 32, .started = 72, .device = 264,
     .active_message = -64, .context = -24, .source = 40, .tag = 44},
    /* clang-format on */
};

/* So many pending requests settle the layout. */
enum { SAMPLED_REQUESTS = 64 };

enum lookup mpich_look_up_request(const struct mpich_requests *requests, uint32_t handle,
                                  struct request *request)
{
    int32_t count;
    enum lookup result = pool_locate(requests->memory, &requests->pool, handle, &request->address);
    if (result != LIVE)
        return result;
    if (!MEMORY_READ(requests->memory, request->address, &request->head))
        return UNREADABLE;
    if (request->head.handle != handle || request->head.references <= 0)
        return NOT_LIVE;
    if (request->head.kind <= 0 || !MEMORY_READ(requests->memory, request->head.counter, &count))
        return DAMAGED;
    request->is_pending = count != 0;
    return LIVE;
}

int mpich_visit_pending(struct mpich_requests *requests, pending_visitor *visit, void *data)
{
    /* Damaged requests would otherwise be found out one slow read at a time. */
    enum { MAX_DAMAGED = 1024 };
    int damaged = 0;
    for (uint32_t i = 0; i < pool_capacity(&requests->pool); i++) {
        struct request request;
        uint32_t handle = pool_handle(&requests->pool, i);
        enum lookup result = mpich_look_up_request(requests, handle, &request);
        if (result == UNREADABLE || (result == DAMAGED && ++damaged == MAX_DAMAGED))
            return queue_damaged(requests->memory->target, "requests");
        if (result == LIVE && request.is_pending && !visit(requests, &request, data))
            break;
    }
    return MPID_SUCCESS;
}

static void look_at(void *data, const unsigned char *bytes, mpid_address_t address)
{
    struct mpich_requests *requests = data;
    struct allocator allocator;
    if (!allocator_decode(bytes, KIND_REQUEST, &allocator) ||
        !allocator_read(requests->memory, address, KIND_REQUEST, &allocator))
        return;
    int64_t direct_count = allocator_direct_count(&allocator);
    if (allocator.direct == 0) {
        requests->has_more_pools |= requests->pool.allocator && allocator.allocated > 0;
    } else if (!requests->pool.allocator && direct_count >= 0 &&
               direct_count <= MAX_DIRECT_OBJECTS) {
        requests->pool = allocator.pool;
        requests->pool.direct = allocator.direct;
        requests->pool.direct_count = (uint32_t)direct_count;
    }
}

static int find_pool(struct mpich_requests *requests)
{
    struct module_ranges ranges;
    const struct target *target = requests->memory->target;
    int error = module_ranges_list(&ranges, target);
    if (error)
        return error;
    struct scan scan = {requests->memory, look_at, requests, sizeof(struct mpich_allocator),
                        MAX_SCAN_BYTES,   false};
    scan_module(&scan, &ranges, requests->mpich->module);
    module_ranges_free(&ranges);
    if (!requests->pool.allocator)
        return mpich_unknown_request_layout(requests->memory, requests->mpich->module);
    return pool_capacity(&requests->pool) <= MAX_QUEUE_LENGTH ? MPID_SUCCESS
                                                              : queue_damaged(target, "requests");
}

struct score {
    int sampled, points;
    /* In the wrong layout, an unexpected message would pass for a receive that can't be read. */
    bool has_unread_receive, has_envelope;
};

static bool add_to_score(struct mpich_requests *requests, const struct request *request, void *data)
{
    struct score *score = data;
    struct request_info info = {0};
    enum request_reading reading =
        mpich_request_comm(requests, request) ? READ_COMM_ONLY : READ_NOTHING;
    if (is_send_or_receive(request))
        reading = mpich_read_envelope(requests, request, &info);
    score->points += (int)reading;
    score->has_unread_receive |= reading == READ_NOTHING && request->head.kind == REQUEST_RECEIVE;
    score->has_envelope |= reading >= READ_UNEXPECTED;
    return ++score->sampled < SAMPLED_REQUESTS;
}

static enum request_generation generation_of(const struct mpich_requests *requests)
{
    if (requests->mpich->is_abi)
        return STANDARD_ABI;
    /* From 4.3 an allocator notes its blocks' size, which is 0 until it has one. */
    if (requests->pool.block_objects != 0 && requests->pool.block_objects < MAX_BLOCK_OBJECTS)
        return BEFORE_4_3;
    return requests->mpich->comms.layout.local_group ? FROM_5_0 : VERSION_4_3;
}

static bool may_fit(const struct mpich_requests *requests, const struct request_layout *layout)
{
    const struct mpich_pool *pool = &requests->pool;
    bool is_ch3 = requests->mpich->comms.connections != 0;
    return !pool->is_before_4 && !is_ch3 && layout->generation == generation_of(requests) &&
           (layout->size == 0 || layout->size == pool->stride) &&
           pool->stride >= (unsigned)layout->device + sizeof(struct mpich_persistent);
}

/* The layout under which the pending requests make the most sense. With none, any will do. */
static int choose_layout(struct mpich_requests *requests)
{
    const struct request_layout *best = NULL;
    int most_points = 0;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        struct score score = {0};
        requests->layout = &layouts[i];
        if (!may_fit(requests, &layouts[i]))
            continue;
        int error = mpich_visit_pending(requests, add_to_score, &score);
        if (error)
            return error;
        if (score.has_unread_receive && !score.has_envelope)
            continue;
        if (score.points > most_points || (score.sampled == 0 && !best)) {
            best = &layouts[i];
            most_points = score.points;
        }
    }
    requests->layout = best;
    return MPID_SUCCESS;
}

void mpich_drop_requests(struct mpich *mpich)
{
    if (!mpich->requests)
        return;
    comm_index_free(&mpich->requests->comms);
    ucx_free(&mpich->requests->ucx);
    free(mpich->requests->endpoints);
    free(mpich->requests);
    mpich->requests = NULL;
}

int mpich_find_requests(struct mpich *mpich)
{
    if (mpich->requests)
        return MPID_SUCCESS;
    struct mpich_requests *requests = mpich->requests = calloc(1, sizeof *requests);
    if (!requests)
        return OUT_OF_MEMORY();
    requests->mpich = mpich;
    requests->memory = mpich->memory;
    int error = comm_index_build(&requests->comms, &mpich_backend, mpich);
    if (!error)
        error = find_pool(requests);
    if (!error)
        error = ucx_find_workers(&requests->ucx, mpich->memory, mpich->module);
    if (!error)
        error = choose_layout(requests);
    if (error)
        mpich_drop_requests(mpich);
    return error;
}
