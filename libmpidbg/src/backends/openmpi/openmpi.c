/* The back end for Open MPI. */
#include "openmpi.h"

#include "error.h"

#include <stdlib.h>

static int ompi_open(struct memory *memory, const struct module_ranges *ranges, void **state)
{
    struct ompi_tables tables;
    int error = ompi_find_tables(memory, ranges, &tables);
    if (error)
        return error;
    struct openmpi *ompi = malloc(sizeof *ompi);
    if (!ompi)
        return OUT_OF_MEMORY();
    *ompi = (struct openmpi){.memory = memory, .tables = tables};
    for (unsigned handle = 0; handle < PREDEFINED_HANDLES; handle++)
        ompi->predefined[handle] = predefined_with_handle(handle);
    *state = ompi;
    return MPID_SUCCESS;
}

static bool ompi_refresh(void *state)
{
    struct openmpi *ompi = state;
    ompi->has_types = false;
    ompi->layout = NULL;
    ompi_drop_requests(ompi);
    return ompi_refresh_tables(ompi->memory, &ompi->tables);
}

static void ompi_close(void *state)
{
    struct openmpi *ompi = state;
    ompi_drop_requests(ompi);
    free(ompi->types.items);
    free(ompi->sides.items);
    free(ompi);
}

const struct mpi_backend openmpi_backend = {
    .name = "Open MPI",
    .handle_size = sizeof(mpid_address_t),
    .constants = {.order_c = 0,
                  .order_fortran = 1,
                  .distribute_block = 0,
                  .distribute_cyclic = 1,
                  .distribute_none = 2,
                  .default_darg = -1,
                  .undefined = -32766,
                  .any_source = -1,
                  .proc_null = -2,
                  .root = -4,
                  .any_tag = -1},
    .open = ompi_open,
    .refresh = ompi_refresh,
    .close = ompi_close,
    .read_type = ompi_read_type,
    .read_predefined = ompi_read_predefined,
    .read_contents = ompi_read_contents,
    .visit_types = ompi_visit_types,
    .read_comm = ompi_read_comm,
    .visit_comms = ompi_visit_comms,
    .read_members = ompi_read_members,
    .read_topology = ompi_read_topology,
    .read_request = ompi_read_request,
    .is_null_request = ompi_is_null_request,
    .visit_requests = ompi_visit_requests,
    .visit_messages = ompi_visit_messages,
};
