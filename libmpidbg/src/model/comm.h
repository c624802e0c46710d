/* A communicator as every back end describes it, with nothing of any one MPI's layout. */
#ifndef MPIDBG_MODEL_COMM_H
#define MPIDBG_MODEL_COMM_H

#include "error.h"

#include <inttypes.h>

enum {
    COMM_NAME_SIZE = 128,
    /* The members of such a group take 512 MiB. */
    MAX_GROUP_SIZE = 1 << 27,
};

struct comm_info {
    mpid_address_t c_handle;
    int64_t fortran_handle;
    mpid_address_t address;
    char name[COMM_NAME_SIZE + 1];
    /* What the MPI calls it in messages while the program hasn't named it, or "". */
    char default_name[COMM_NAME_SIZE + 1];
    /* Whatever the program has renamed it to: "MPI_COMM_WORLD", "MPI_COMM_SELF" or NULL. */
    const char *standard_name;
    unsigned flags;
    /* `remote_size` is 0 for an intracommunicator. */
    int rank, size, remote_size;
    /* What the messages that it sends and receives carry. They differ only between two groups. */
    int64_t send_context, receive_context;
};

enum comm_group { LOCAL_GROUP, REMOTE_GROUP };

static inline int group_size(const struct comm_info *info, enum comm_group group)
{
    return group == LOCAL_GROUP ? info->size : info->remote_size;
}

static inline bool comm_is_possible(const struct comm_info *info)
{
    bool is_inter = info->flags & MPID_COMM_INFO_INTERCOMM;
    return info->rank >= 0 && info->rank < info->size && info->size <= MAX_GROUP_SIZE &&
           info->remote_size >= is_inter && info->remote_size <= MAX_GROUP_SIZE;
}

/* Sets the sentence, and returns its error code. */
static inline int comm_damaged(const struct comm_info *info, const char *part)
{
    return ERROR(MPID_ERR_CORRUPT,
                 "communicator %#" PRIx64 " is damaged or still being built: can't make sense of "
                 "its %s",
                 info->c_handle, part);
}

/* Every MPI keeps a topology's arrays as plain ints, so a back end only says where they are. */
struct topology_info {
    enum mpid_topology_kind kind;
    /* Cartesian. */
    int ndims;
    mpid_address_t dims, periods, coords;
    /* A graph: the running total of its nodes' degrees. */
    mpid_address_t index;
    /* A distributed graph. */
    int indegree, outdegree;
};

#endif
