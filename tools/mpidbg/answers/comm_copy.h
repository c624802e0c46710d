/* All that can be read of one communicator. */
#ifndef MPIDBG_TOOL_COMM_COPY_H
#define MPIDBG_TOOL_COMM_COPY_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

struct comm_copy {
    mpid_address_t handle;
    /* The name is NULL if nothing can be read. Only the handle and `error` are set then. */
    char *name;
    /* The context is -1 if it can't be read. */
    int64_t fortran_handle, context;
    enum mpid_comm_info_bitmap_t flags;
    int rank, size, remote_size;
    /* Each of these is NULL if it can't be read, and `error` then says why. */
    int *members, *remote_members;
    mpid_topology_t *topology;
    char *error;
    /* The error is damage, and not just something that this build of MPI doesn't keep. */
    bool is_damaged;
};

struct comm_copy comm_copy_read(mpid_process_handle_t *process, mpid_address_t c_handle);
void comm_copy_free(struct comm_copy *comm);

/* Orders copies by all that makes them look alike, which a duplicate shares. */
int comm_copy_order_by_shape(const void *first, const void *second);
/* Orders copies by what members have in common: not the handles, the rank or its coordinates. */
int comm_copy_order(const void *first, const void *second);
/* Orders copies by the process's own rank too. */
int comm_copy_order_with_rank(const void *first, const void *second);

/* Every rank has communicators that hold only itself, so ranks are taken to agree on them. */
static inline bool comm_is_solitary(const struct comm_copy *comm)
{
    return comm->size == 1 && comm->remote_size == 0;
}

#endif
