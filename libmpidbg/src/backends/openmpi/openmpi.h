/* What the files of the Open MPI back end share. The functions are those of struct mpi_backend. */
#ifndef MPIDBG_OPENMPI_H
#define MPIDBG_OPENMPI_H

#include "address_list.h"
#include "backends/backend.h"
#include "builtins.h"
#include "tables.h"

/* Offsets in a communicator. The remote group and the local side follow the local group. */
struct ompi_comm_layout {
    unsigned name, rank, flags, groups, topology, fortran_handle, context, pml;
    bool name_is_pointer, has_extended_context;
};

struct openmpi {
    struct memory *memory;
    struct ompi_tables tables;
    const struct predefined_type *predefined[PREDEFINED_HANDLES];

    /* The rest is found by the first query that needs it, and dropped when the target has run. */
    bool has_types;
    struct address_list types;
    /* NULL until the communicators are found. */
    const struct ompi_comm_layout *layout;
    struct ompi_table comms;
    /* The local sides of intercommunicators. */
    struct address_list sides;
    struct ompi_requests *requests;
};

int ompi_read_type(void *state, langHandle handle, int language, struct type_info *info);
bool ompi_read_predefined(void *state, const struct predefined_type *type, struct type_info *info);
int ompi_read_contents(void *state, const struct type_info *info, struct type_contents *contents);
int ompi_visit_types(void *state, type_visitor *visit, void *data);

int ompi_read_comm(void *state, langHandle handle, int language, struct comm_info *info);
int ompi_visit_comms(void *state, comm_visitor *visit, void *data);
int ompi_read_members(void *state, const struct comm_info *info, enum comm_group group,
                      int world_ranks[]);
int ompi_read_topology(void *state, const struct comm_info *info, struct topology_info *topology);

int ompi_read_request(void *state, langHandle handle, int language, struct request_info *info);
bool ompi_is_null_request(void *state, mpid_address_t c_handle);
int ompi_visit_requests(void *state, request_visitor *visit, void *data);
int ompi_visit_messages(void *state, message_visitor *visit, void *data);
void ompi_drop_requests(struct openmpi *ompi);

#endif
