/* A process's communicators, by the keys that requests and messages refer to them with. */
#ifndef MPIDBG_COMM_INDEX_H
#define MPIDBG_COMM_INDEX_H

#include "backend.h"

enum comm_key { BY_ADDRESS, BY_SEND_CONTEXT, BY_RECEIVE_CONTEXT, COMM_KEY_COUNT };

struct comm_index_entry;

/* Starts as {0}. MPI_COMM_WORLD comes first. */
struct comm_index {
    struct comm_info *items;
    size_t count, capacity;
    bool out_of_memory;
    struct comm_index_entry *sorted[COMM_KEY_COUNT];
};

/* Returns an error code. The index is to be freed either way. */
int comm_index_build(struct comm_index *index, const struct mpi_backend *backend, void *mpi);
void comm_index_free(struct comm_index *index);

/* NULL if there is none. */
const struct comm_info *comm_index_find(const struct comm_index *index, enum comm_key key,
                                        uint64_t value);

/* The size of the group that a communicator sends to. */
static inline int peer_count(const struct comm_info *comm)
{
    return comm->remote_size > 0 ? comm->remote_size : comm->size;
}

/* Sets an envelope's communicator, which may be NULL, and drops a peer that can't be in it. */
void envelope_set_comm(mpid_envelope_t *envelope, const struct comm_info *comm);

#endif
