/* The pending requests and unexpected messages of ranks, with like ones counted together. */
#ifndef MPIDBG_TOOL_PRINT_REQUESTS_H
#define MPIDBG_TOOL_PRINT_REQUESTS_H

#include "job.h"

struct request_listing {
    bool json;
    /* List what the MPI has made for its collectives too. */
    bool internal;
    /* Start each line with the ranks that have it. */
    bool with_ranks;
};

/* A rank may be NULL. Returns the number of lines, or of JSON objects. */
size_t print_requests(FILE *out, struct rank *const ranks[], int count,
                      struct request_listing listing);

#endif
