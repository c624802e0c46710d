/* A request as every back end describes it, with nothing of any one MPI's layout. */
#ifndef MPIDBG_MODEL_REQUEST_H
#define MPIDBG_MODEL_REQUEST_H

#include <mpidbg/mpidbg.h>

/* The most requests or messages that one process may have. It also ends a cycle in a queue. */
enum { MAX_QUEUE_LENGTH = 1 << 22 };

#define UNKNOWN_ENVELOPE ((mpid_envelope_t){0, MPID_UNKNOWN, MPID_UNKNOWN, MPID_UNKNOWN})

struct request_info {
    mpid_address_t c_handle;
    enum mpid_request_kind kind;
    unsigned flags;
    mpid_envelope_t envelope;
    /* Of the word that is written when it completes, or 0. */
    mpid_address_t completion;
};

#endif
