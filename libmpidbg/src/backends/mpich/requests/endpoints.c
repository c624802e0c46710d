/* From one of UCX's endpoints to a rank, through MPICH's table of the world's addresses. */
#include "requests.h"

#include "backends/heap_pointers.h"

#include <stdlib.h>

struct endpoint {
    mpid_address_t address;
    int world_rank;
};

/* The table's header has its size in one of these places, and its entries follow. */
static const struct {
    unsigned size, entries;
} headers[] = {{8, 16}, {4, 8}, {0, 8}};

/* An entry is a square of endpoints, one for each pair of virtual interfaces, and a word or two. */
static const unsigned interface_counts[] = {1, 4, 16, 64};
enum { MAX_EXTRA_WORDS = 2 };

static bool read_endpoint(const struct mpich_requests *requests, mpid_address_t place,
                          mpid_address_t *endpoint)
{
    return MEMORY_READ(requests->memory, place, endpoint) &&
           ucx_is_endpoint(&requests->ucx, *endpoint);
}

static struct endpoint *read_table(const struct mpich_requests *requests, mpid_address_t entries,
                                   uint64_t stride, int count)
{
    mpid_address_t last;
    if (!read_endpoint(requests, entries + (uint64_t)(count - 1) * stride, &last))
        return NULL;
    struct endpoint *endpoints = calloc((size_t)count, sizeof *endpoints);
    for (int rank = 0; endpoints && rank < count; rank++) {
        endpoints[rank].world_rank = rank;
        if (!read_endpoint(requests, entries + (uint64_t)rank * stride, &endpoints[rank].address)) {
            free(endpoints);
            return NULL;
        }
    }
    if (endpoints)
        qsort(endpoints, (size_t)count, sizeof *endpoints, compare_addresses);
    return endpoints;
}

static void try_strides(struct mpich_requests *requests, mpid_address_t entries, uint64_t room)
{
    int count = requests->comms.items[0].size;
    for (size_t i = 0; i < sizeof interface_counts / sizeof *interface_counts; i++) {
        for (uint64_t extra = 0; extra <= MAX_EXTRA_WORDS && !requests->endpoints; extra++) {
            uint64_t words = (uint64_t)interface_counts[i] * interface_counts[i] + extra;
            if (words * sizeof(uint64_t) * (uint64_t)count <= room)
                requests->endpoints =
                    read_table(requests, entries, words * sizeof(uint64_t), count);
        }
    }
}

static void look_at(void *data, mpid_address_t object, uint64_t room)
{
    struct mpich_requests *requests = data;
    for (size_t i = 0; i < sizeof headers / sizeof *headers && !requests->endpoints; i++) {
        int32_t size;
        mpid_address_t first;
        if (MEMORY_READ(requests->memory, object + headers[i].size, &size) &&
            size == requests->comms.items[0].size &&
            read_endpoint(requests, object + headers[i].entries, &first))
            try_strides(requests, object + headers[i].entries, room);
    }
}

static int rank_in(const struct mpich_requests *requests, const struct comm_info *comm,
                   int world_rank)
{
    int count = peer_count(comm), rank = MPID_UNKNOWN;
    if (comm == &requests->comms.items[0])
        return world_rank;
    int *members =
        count <= requests->comms.items[0].size ? calloc((size_t)count, sizeof(int)) : NULL;
    if (members && mpich_read_members(requests->mpich, comm,
                                      comm->remote_size > 0 ? REMOTE_GROUP : LOCAL_GROUP,
                                      members) == MPID_SUCCESS)
        for (int i = 0; i < count; i++)
            if (members[i] == world_rank)
                rank = i;
    free(members);
    return rank;
}

int mpich_rank_of_endpoint(struct mpich_requests *requests, const struct comm_info *comm,
                           mpid_address_t endpoint)
{
    /* With several workers, an entry's other endpoints would pass for the next rank's. */
    if (!requests->has_sought_endpoints && requests->ucx.worker_count == 1)
        visit_pointees(requests->memory, requests->mpich->module, look_at, requests);
    requests->has_sought_endpoints = true;
    const struct endpoint *found =
        requests->endpoints
            ? bsearch(&endpoint, requests->endpoints, (size_t)requests->comms.items[0].size,
                      sizeof *found, compare_addresses)
            : NULL;
    return found ? rank_in(requests, comm, found->world_rank) : MPID_UNKNOWN;
}
