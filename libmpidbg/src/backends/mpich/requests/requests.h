/* What the files on MPICH's requests share. */
#ifndef MPIDBG_MPICH_REQUESTS_H
#define MPIDBG_MPICH_REQUESTS_H

#include "backends/comm_index.h"
#include "backends/mpich/mpich.h"
#include "backends/ucx/ucx.h"
#include "layout.h"

struct endpoint;

/* Found by the first query that needs it, and dropped when the target has run. */
struct mpich_requests {
    struct mpich *mpich;
    struct memory *memory;
    struct mpich_pool pool;
    /* A program with several virtual interfaces has a pool for each. Only the first is read. */
    bool has_more_pools;
    /* NULL if none fits. */
    const struct request_layout *layout;
    struct comm_index comms;
    struct ucx ucx;
    /* UCX's endpoints in order of address, once a send has needed them. */
    bool has_sought_endpoints;
    struct endpoint *endpoints;
};

/* A request in use, with its address. */
struct request {
    mpid_address_t address;
    struct mpich_request head;
    bool is_pending;
};

static inline bool is_send_or_receive(const struct request *request)
{
    return request->head.kind == REQUEST_SEND || request->head.kind == REQUEST_RECEIVE;
}

/* Sets `mpich->requests` if it isn't set yet. Returns an error code. */
int mpich_find_requests(struct mpich *mpich);

enum lookup mpich_look_up_request(const struct mpich_requests *requests, uint32_t handle,
                                  struct request *request);

/* A visitor returns false to end the visit. */
typedef bool pending_visitor(struct mpich_requests *requests, const struct request *request,
                             void *data);

/* Returns an error code. */
int mpich_visit_pending(struct mpich_requests *requests, pending_visitor *visit, void *data);

/* The request that a persistent one has started, and that does its work. False if none. */
bool mpich_read_started(const struct mpich_requests *requests, const struct request *persistent,
                        struct request *started);

/* What a request turned out to be, from least to most telling of its layout. */
enum request_reading {
    READ_NOTHING,
    READ_COMM_ONLY,
    /* It is the network's half of a receive from any source. */
    READ_PARTNER,
    READ_UNEXPECTED,
    READ_ENVELOPE,
};

enum request_reading mpich_describe_request(struct mpich_requests *requests,
                                            const struct request *request,
                                            struct request_info *info);

/* Fills in the envelope of a pending send or receive, and its flags. */
enum request_reading mpich_read_envelope(struct mpich_requests *requests,
                                         const struct request *request, struct request_info *info);

/* Fills in the envelope from the arguments that a persistent request keeps. */
void mpich_read_persistent(struct mpich_requests *requests, const struct request *request,
                           struct request_info *info);

/* NULL if the request has none. */
const struct comm_info *mpich_request_comm(const struct mpich_requests *requests,
                                           const struct request *request);

/* From a receive or a message in UCX. Returns whether it belongs to a collective. */
bool mpich_decode_ucx_tag(const struct mpich_requests *requests,
                          const struct ucx_operation *operation, mpid_envelope_t *envelope);

/* The rank in `comm` that one of UCX's endpoints leads to, or MPID_UNKNOWN. */
int mpich_rank_of_endpoint(struct mpich_requests *requests, const struct comm_info *comm,
                           mpid_address_t endpoint);

#endif
