/* The debugger's handle of one communicator. */
#ifndef MPIDBG_COMM_HANDLE_H
#define MPIDBG_COMM_HANDLE_H

#include "process.h"

struct mpid_comm_handle {
    mpid_process_handle_t *process;
    uint64_t generation;
    struct comm_info info;
};

/* The constructor returns an error code. `handle` may be NULL. */
int comm_handle_new(mpid_process_handle_t *process, const struct comm_info *info,
                    mpid_comm_handle_t **handle);

/* Refuses NULL and stale handles. */
int comm_handle_check(const mpid_comm_handle_t *handle);

#endif
