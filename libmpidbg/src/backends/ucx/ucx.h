/* Reads UCX's queues, for an MPI that leaves the matching of tags to it. */
#ifndef MPIDBG_UCX_H
#define MPIDBG_UCX_H

#include "address_list.h"
#include "memory.h"

enum { MAX_WORKERS = 64 };

struct ucx_worker {
    mpid_address_t address, tag_match;
};

/* Starts as {0}. */
struct ucx {
    struct memory *memory;
    struct ucx_worker workers[MAX_WORKERS];
    int worker_count;
    /* The links of all posted receives, in order of address. */
    struct address_list posted;
};

/* Adds the workers that a module's variables point to, if any. Returns an error code. */
int ucx_find_workers(struct ucx *ucx, struct memory *memory, const char *module);
void ucx_free(struct ucx *ucx);

bool ucx_is_endpoint(const struct ucx *ucx, mpid_address_t address);

/* A send, a receive or an unexpected message. */
struct ucx_operation {
    /* Only the bits in the mask have to match. */
    uint64_t tag, mask;
    /* MPID_UNKNOWN if it can't be read. */
    int64_t bytes;
    /* Of a receive: what the MPI passed along with it, and whether it is still unmatched. */
    mpid_address_t user_data;
    bool is_posted;
    /* Of a send. */
    mpid_address_t endpoint;
};

/* `request` is what UCX returned to the MPI. False unless it is pending, and of that kind. */
bool ucx_read_receive(const struct ucx *ucx, mpid_address_t request,
                      struct ucx_operation *operation);
bool ucx_read_send(const struct ucx *ucx, mpid_address_t request, struct ucx_operation *operation);

/* What UCX may have returned for a posted receive: one guess for each layout, and then 0. */
mpid_address_t ucx_request_of_link(mpid_address_t link, size_t guess);

/* A visitor returns false to end the visit. */
typedef bool ucx_visitor(void *data, const struct ucx_operation *message);

/* Returns an error code. */
int ucx_visit_unexpected(const struct ucx *ucx, ucx_visitor *visit, void *data);

#endif
