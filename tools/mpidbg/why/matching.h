/* MPI's rule for matching, over all the sends, receives and unexpected messages of a job. */
#ifndef MPIDBG_TOOL_MATCHING_H
#define MPIDBG_TOOL_MATCHING_H

#include "state/job.h"

/* One of the two ranks holds the request. The other is its peer, which may be any or unknown. */
struct endpoint {
    int receiver, sender;
    const struct request *request;
};

/* Sorted by receiver and sender. */
typedef ARRAY_OF(struct endpoint) endpoint_array;

struct matching {
    endpoint_array sends, receives, messages;
};

enum likelihood { MATCH_NO, MATCH_MAYBE, MATCH_YES };

/* The job must be arranged. */
struct matching matching_of(const struct job *job);
void matching_free(struct matching *matching);

static inline struct endpoint endpoint_of(int rank, const struct request *request)
{
    return request->kind == MPID_REQUEST_SEND ? (struct endpoint){request->peer, rank, request}
                                              : (struct endpoint){rank, request->peer, request};
}

/* Whether one of the endpoints matches. It is MATCH_MAYBE where a value is unknown. */
enum likelihood find_match(const endpoint_array *endpoints, struct endpoint wanted);

/* The index of the first endpoint that is not before this receiver and sender. */
size_t first_endpoint(const endpoint_array *endpoints, int receiver, int sender);

/* For two ranks or two tags, either of which may be a wildcard. */
enum likelihood match_values(int a, int b);
enum likelihood match_comms(const struct comm_view *a, const struct comm_view *b);

#endif
