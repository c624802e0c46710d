/* The back end for MPICH and its derivatives. */
#include "mpich.h"

#include "error.h"
#include "product.h"
#include "tables.h"

#include <stdlib.h>
#include <string.h>

/* The standard fixes this name. */
static bool is_abi_library(const char *module)
{
    static const char prefix[] = "libmpi_abi.";
    return strncmp(module_file_name(module), prefix, sizeof prefix - 1) == 0;
}

static int mpich_open(struct memory *memory, const struct module_ranges *ranges, void **state)
{
    struct mpich_pool types;
    const char *module;
    int error = mpich_find_tables(memory, ranges, &types, &module);
    if (error)
        return error;
    struct mpich *mpich = malloc(sizeof *mpich);
    char *module_copy = strdup(module);
    if (!mpich || !module_copy) {
        free(mpich);
        free(module_copy);
        return OUT_OF_MEMORY();
    }
    *mpich = (struct mpich){
        .memory = memory, .module = module_copy, .is_abi = is_abi_library(module), .types = types};
    for (unsigned slot = 0; slot < PREDEFINED_SLOTS; slot++)
        mpich->predefined[slot] = predefined_in_slot(slot, types.is_before_4);
    *state = mpich;
    return MPID_SUCCESS;
}

static int mpich_open_abi(struct memory *memory, const struct module_ranges *ranges, void **state)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (is_abi_library(ranges->items[i].module))
            return mpich_open(memory, ranges, state);
    return MPID_ERR_NO_MPI;
}

static bool mpich_refresh(void *state)
{
    struct mpich *mpich = state;
    mpich->has_comms = false;
    mpich_drop_requests(mpich);
    return mpich_refresh_tables(mpich->memory, &mpich->types);
}

static void mpich_close(void *state)
{
    struct mpich *mpich = state;
    mpich_drop_requests(mpich);
    free(mpich->module);
    free(mpich);
}

static const char *mpich_call_limitation(void *state)
{
    const struct mpich *mpich = state;
    return mpich_call_limitation_of(mpich->memory->target, mpich->module);
}

#define OPERATIONS                                                                                 \
    .refresh = mpich_refresh, .close = mpich_close, .read_type = mpich_read_type,                  \
    .read_predefined = mpich_read_predefined, .read_contents = mpich_read_contents,                \
    .visit_types = mpich_visit_types, .read_comm = mpich_read_comm,                                \
    .visit_comms = mpich_visit_comms, .read_members = mpich_read_members,                          \
    .read_topology = mpich_read_topology, .read_request = mpich_read_request,                      \
    .is_null_request = mpich_is_null_request, .visit_requests = mpich_visit_requests,              \
    .visit_messages = mpich_visit_messages, .call_limitation = mpich_call_limitation

const struct mpi_backend mpich_backend = {
    .name = "MPICH",
    .handle_size = sizeof(uint32_t),
    .constants = {.order_c = 56,
                  .order_fortran = 57,
                  .distribute_block = 121,
                  .distribute_cyclic = 122,
                  .distribute_none = 123,
                  .default_darg = -49767,
                  .undefined = -32766,
                  .any_source = -2,
                  .proc_null = -1,
                  .root = -3,
                  .any_tag = -1},
    .open = mpich_open,
    OPERATIONS,
};

const struct mpi_backend mpich_abi_backend = {
    .name = "MPICH",
    .handle_size = sizeof(mpid_address_t),
    .constants = {.order_c = 12,
                  .order_fortran = 15,
                  .distribute_block = 17,
                  .distribute_cyclic = 18,
                  .distribute_none = 16,
                  .default_darg = 19,
                  .undefined = -32766,
                  .any_source = -1,
                  .proc_null = -3,
                  .root = -4,
                  .any_tag = -2},
    .open = mpich_open_abi,
    OPERATIONS,
};
