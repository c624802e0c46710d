/* Finds MPICH's communicators, and works out their layout from MPI_COMM_WORLD and MPI_COMM_SELF. */
#ifndef MPIDBG_MPICH_COMM_TABLES_H
#define MPIDBG_MPICH_COMM_TABLES_H

#include "pool.h"

/* Offsets in a communicator. */
struct comm_layout {
    unsigned context, receive_context, rank, size, remote_size, kind, name, attributes;
    /* 0 before 5.0, where a group exists only once the program has asked for it. */
    unsigned local_group, remote_group;
};

struct mpich_comms {
    struct mpich_pool pool;
    struct comm_layout layout;
    /* The offset of the ch4 device's two rank maps, or 0. */
    unsigned rank_maps;
    /* Or that of the ch3 device's two tables of connections, with the job that the world's are to.
     */
    unsigned connections;
    mpid_address_t world_job;
    int world_rank, world_size;
    /* MPICH's own functions lie between these. */
    mpid_address_t code_start, code_end;
};

/* The fields that both layouts have. */
struct comm_fields {
    uint32_t handle;
    int32_t references;
    uint16_t context, receive_context;
    int32_t rank, size, remote_size, kind;
};

bool mpich_read_comm_fields(struct memory *memory, const struct comm_layout *layout,
                            mpid_address_t address, struct comm_fields *fields);

/* The table that `pointer` leads to, or 0. It may be longer than `size`, being a parent's too. */
mpid_address_t mpich_connection_table(struct memory *memory, mpid_address_t pointer, int size);
bool mpich_read_connection(struct memory *memory, mpid_address_t table, int rank,
                           struct mpich_connection *connection);

/* Starts as {0}. What an earlier call found is tried first. Returns an error code. */
int mpich_find_comms(struct memory *memory, const char *module, struct mpich_comms *comms);

#endif
