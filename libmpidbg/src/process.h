/* A target, its cached memory, and the back end for the MPI that it runs. */
#ifndef MPIDBG_PROCESS_H
#define MPIDBG_PROCESS_H

#include "backends/backend.h"

struct unwinder;

struct mpid_process_handle {
    struct target target;
    struct memory memory;
    /* NULL until a query has found the MPI. */
    const struct mpi_backend *backend;
    void *mpi;
    /* The target may have run since the back end last looked. */
    bool needs_refresh;
    /* NULL until a query about threads has made it. It is closed when the target has run. */
    struct unwinder *unwinder;
    void (*close_unwinder)(struct unwinder *unwinder);
    /* Goes up whenever what was read before can no longer be trusted. */
    uint64_t generation;
    /* One for the caller, and one for each of its handles. */
    size_t references;
};

/* Sets the back end if it isn't set yet. Returns an error code. */
int process_find_mpi(mpid_process_handle_t *process);

/* The checks return error codes. `noun` names the kind of handle in the message. */
int process_check_generation(const mpid_process_handle_t *process, uint64_t generation,
                             const char *noun);
int check_language(int language);

void process_release(mpid_process_handle_t *process);

#endif
