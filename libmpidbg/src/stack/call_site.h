/* Finds where on a stack the program has called MPI, and which function it called. */
#ifndef MPIDBG_STACK_CALL_SITE_H
#define MPIDBG_STACK_CALL_SITE_H

#include "mpi_functions.h"
#include "unwinder.h"

/* A call of an MPI function from one frame. The function's own frame is the next inner one. */
struct mpi_entry {
    size_t caller;
    struct mpi_function function;
    /* Of the function's first instruction, or 0. */
    mpid_address_t address;
};

struct call_site {
    /* The program's call. Its name is "" if unknown, and its caller is 0 outside MPI. */
    struct mpi_entry program;
    /* The same call as it reached the C function, past bindings and wrappers. Caller 0 if unseen.
     */
    struct mpi_entry c_function;
    /* No frame is the program's. */
    bool is_mpi_thread;
};

struct call_site find_call_site(const struct stack *stack);

#endif
