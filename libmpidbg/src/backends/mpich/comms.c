/* From a communicator's handle to its object, and from that to the neutral model. */
#include "handles.h"

#include "error.h"

/* The third builtin is a copy of the world, for MPICH's own use. */
enum { BUILTIN_COMMS = 2 };

static int find_comms(struct mpich *mpich)
{
    int error = mpich->has_comms ? MPID_SUCCESS
                                 : mpich_find_comms(mpich->memory, mpich->module, &mpich->comms);
    mpich->has_comms = !error;
    return error;
}

static void describe(const struct mpich *mpich, const struct comm_fields *comm,
                     struct comm_info *info)
{
    info->c_handle = mpich_c_handle(mpich, comm->handle, info->address);
    info->fortran_handle = mpich_fortran_handle(mpich, comm->handle);
    info->rank = comm->rank;
    info->size = comm->size;
    info->send_context = comm->context;
    info->receive_context = comm->receive_context;
    if (handle_place(comm->handle) == PLACE_BUILTIN) {
        info->standard_name = comm->handle == HANDLE_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
        info->flags |= MPID_COMM_INFO_PREDEFINED;
    }
    if (comm->kind == INTERCOMM) {
        info->remote_size = comm->remote_size;
        info->flags |= MPID_COMM_INFO_INTERCOMM;
    }
    /* The other context may be invalid, in a split whose leaders stayed out. */
    if (comm->receive_context & CONTEXT_INTERNAL_BITS)
        info->flags |= MPID_COMM_INFO_INTERNAL;
}

/*
 * MPICH 5 frees a node's part of a communicator with its reference still counted. The free list's
 * link then lies over one of its two contexts, which in a live one are equal.
 */
static bool is_freed_part(const struct comm_fields *comm)
{
    return comm->kind == INTRACOMM && (comm->receive_context & CONTEXT_INTERNAL_BITS) &&
           comm->context != comm->receive_context;
}

static enum lookup look_up(const struct mpich *mpich, uint32_t handle, struct comm_info *info)
{
    const struct comm_layout *layout = &mpich->comms.layout;
    struct comm_fields comm;
    *info = (struct comm_info){0};
    if (handle_place(handle) == PLACE_BUILTIN && DIRECT_INDEX(handle) >= BUILTIN_COMMS)
        return NO_SUCH_PLACE;
    enum lookup result = pool_locate(mpich->memory, &mpich->comms.pool, handle, &info->address);
    if (result != LIVE)
        return result;
    if (!mpich_read_comm_fields(mpich->memory, layout, info->address, &comm) ||
        !memory_read(mpich->memory, info->address + layout->name, info->name, COMM_NAME_SIZE))
        return UNREADABLE;
    bool is_released = comm.references <= 0 && handle_place(handle) != PLACE_BUILTIN;
    if (comm.handle != handle || is_released || is_freed_part(&comm))
        return NOT_LIVE;
    if (comm.size == SIZE_WHILE_BUILT)
        return INTERNAL;
    if (comm.kind != INTRACOMM && comm.kind != INTERCOMM)
        return DAMAGED;
    describe(mpich, &comm, info);
    return comm_is_possible(info) ? LIVE : DAMAGED;
}

int mpich_read_comm(void *state, langHandle handle, int language, struct comm_info *info)
{
    uint32_t inner;
    int error = find_comms(state);
    if (!error)
        error = mpich_inner_handle(state, KIND_COMM, handle, language, &inner);
    return error ? error : explain_lookup(KIND_COMM, look_up(state, inner, info), handle);
}

int mpich_visit_comms(void *state, comm_visitor *visit, void *data)
{
    struct mpich *mpich = state;
    const struct mpich_pool *pool = &mpich->comms.pool;
    int error = find_comms(mpich);
    for (uint32_t i = 0; !error && i < BUILTIN_COMMS + pool_capacity(pool); i++) {
        uint32_t handle = i < BUILTIN_COMMS ? make_handle(KIND_COMM, PLACE_BUILTIN, i)
                                            : pool_handle(pool, i - BUILTIN_COMMS);
        struct comm_info info;
        enum lookup result = look_up(mpich, handle, &info);
        if (result == UNREADABLE)
            return explain_lookup(KIND_COMM, result, handle);
        /* A damaged one is listed, so that asking about it tells the user. */
        if (result == DAMAGED)
            info = (struct comm_info){.c_handle = mpich_c_handle(mpich, handle, info.address)};
        if ((result == LIVE || result == DAMAGED) && !visit(data, &info))
            break;
    }
    return error;
}
