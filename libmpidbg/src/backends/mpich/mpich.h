/* What the files of the MPICH back end share. The functions are those of struct mpi_backend. */
#ifndef MPIDBG_MPICH_H
#define MPIDBG_MPICH_H

#include "backends/backend.h"
#include "builtins.h"
#include "comm_tables.h"

struct mpich {
    struct memory *memory;
    /* The library, or the program that MPICH is linked into. */
    char *module;
    /* The library is the one for MPI 5's standard ABI. */
    bool is_abi;
    struct mpich_pool types;
    const struct predefined_type *predefined[PREDEFINED_SLOTS];
    /* Found by the first query that needs them. */
    bool has_comms;
    struct mpich_comms comms;
    struct mpich_requests *requests;
};

int mpich_read_type(void *state, langHandle handle, int language, struct type_info *info);
bool mpich_read_predefined(void *state, const struct predefined_type *type, struct type_info *info);
int mpich_read_contents(void *state, const struct type_info *info, struct type_contents *contents);
int mpich_visit_types(void *state, type_visitor *visit, void *data);

int mpich_read_comm(void *state, langHandle handle, int language, struct comm_info *info);
int mpich_visit_comms(void *state, comm_visitor *visit, void *data);
int mpich_read_members(void *state, const struct comm_info *info, enum comm_group group,
                       int world_ranks[]);
int mpich_read_topology(void *state, const struct comm_info *info, struct topology_info *topology);

int mpich_read_request(void *state, langHandle handle, int language, struct request_info *info);
bool mpich_is_null_request(void *state, mpid_address_t c_handle);
int mpich_visit_requests(void *state, request_visitor *visit, void *data);
int mpich_visit_messages(void *state, message_visitor *visit, void *data);
void mpich_drop_requests(struct mpich *mpich);

#endif
