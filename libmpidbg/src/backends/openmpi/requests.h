/* What the files on Open MPI's requests share. */
#ifndef MPIDBG_OPENMPI_REQUESTS_H
#define MPIDBG_OPENMPI_REQUESTS_H

#include "backends/comm_index.h"
#include "backends/ucx/ucx.h"
#include "openmpi.h"
#include "request_layout.h"

/* Found by the first query that needs it, and dropped when the target has run. */
struct ompi_requests {
    struct openmpi *ompi;
    struct memory *memory;
    struct comm_index comms;
    /* The point-to-point layer is ob1, or UCX if that has a worker, or else one that isn't read. */
    bool is_ob1;
    struct ucx ucx;
};

/* Sets `ompi->requests` if it isn't set yet. Returns an error code. */
int ompi_find_requests(struct openmpi *ompi);

/* False for what is no request, or one that is not in use. */
bool ompi_describe_request(const struct ompi_requests *requests, mpid_address_t address,
                           struct request_info *info);

/* The array of ob1's queues for each peer of a communicator, or 0. */
mpid_address_t ompi_ob1_peers(const struct ompi_requests *requests, const struct comm_info *comm);

/* From a receive or a message in UCX. Returns whether it belongs to a collective. */
bool ompi_decode_ucx_tag(const struct ompi_requests *requests,
                         const struct ucx_operation *operation, mpid_envelope_t *envelope);

/* Whether a module's data is one of the places for a component: its own file, or libmpi. */
bool ompi_may_hold_component(const struct module_ranges *ranges, size_t index,
                             const char *component);

static inline bool is_version_5(const struct ompi_requests *requests)
{
    return requests->ompi->layout->has_extended_context;
}

/* Collectives use the tags below MPI_ANY_TAG. */
static inline bool is_internal_tag(int tag)
{
    return tag < MPID_ANY_TAG;
}

#endif
