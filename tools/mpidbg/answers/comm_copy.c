#include "comm_copy.h"

#include "checked.h"
#include "order.h"

#include <string.h>

static void note_failure(struct comm_copy *comm, int error)
{
    if (!error || comm->is_damaged)
        return;
    free(comm->error);
    comm->error = checked(strdup(mpid_last_error()));
    comm->is_damaged = error != MPID_ERR_UNAVAILABLE;
}

struct comm_copy comm_copy_read(mpid_process_handle_t *process, mpid_address_t c_handle)
{
    struct comm_copy comm = {.handle = c_handle, .context = -1};
    mpid_comm_handle_t *handle = NULL;
    int error = mpid_comm_query(process, c_handle, MPID_TYPE_LANG_C, &handle);
    if (!error)
        error = mpid_comm_query_basic(handle, &comm.name, &comm.flags, &comm.rank, &comm.size,
                                      &comm.fortran_handle, NULL);
    note_failure(&comm, error);
    if (!error) {
        note_failure(&comm, mpid_comm_query_procs(handle, NULL, NULL, &comm.remote_size, NULL));
        note_failure(
            &comm, mpid_comm_query_procs(handle, NULL, &comm.members, NULL, &comm.remote_members));
        note_failure(&comm, mpid_comm_query_topo(handle, &comm.topology));
        mpid_comm_query_context(handle, &comm.context);
    }
    mpid_comm_handle_free(handle);
    return comm;
}

void comm_copy_free(struct comm_copy *comm)
{
    mpid_free(comm->name);
    mpid_free(comm->members);
    mpid_free(comm->remote_members);
    mpid_free(comm->topology);
    free(comm->error);
}

static int compare_topologies(const mpid_topology_t *a, const mpid_topology_t *b)
{
    if (!a || !b)
        return COMPARE(a != NULL, b != NULL);
    ORDER_BY(COMPARE(a->kind, b->kind));
    ORDER_BY(COMPARE(a->ndims, b->ndims));
    ORDER_BY(compare_ints(a->dims, b->dims, a->ndims));
    return compare_ints(a->periods, b->periods, a->ndims);
}

int comm_copy_order_by_shape(const void *first, const void *second)
{
    const struct comm_copy *a = first, *b = second;
    ORDER_BY(compare_texts(a->name, b->name));
    ORDER_BY(compare_texts(a->error, b->error));
    ORDER_BY(COMPARE(a->flags, b->flags));
    ORDER_BY(COMPARE(a->size, b->size));
    ORDER_BY(COMPARE(a->remote_size, b->remote_size));
    ORDER_BY(compare_ints(a->members, b->members, comm_is_solitary(a) ? 0 : a->size));
    ORDER_BY(compare_ints(a->remote_members, b->remote_members, a->remote_size));
    return compare_topologies(a->topology, b->topology);
}

int comm_copy_order(const void *first, const void *second)
{
    const struct comm_copy *a = first, *b = second;
    ORDER_BY(comm_copy_order_by_shape(a, b));
    return comm_is_solitary(a) ? 0 : COMPARE(a->context, b->context);
}

int comm_copy_order_with_rank(const void *first, const void *second)
{
    const struct comm_copy *a = first, *b = second;
    ORDER_BY(comm_copy_order(a, b));
    ORDER_BY(COMPARE(a->rank, b->rank));
    return compare_ints(a->members, b->members, comm_is_solitary(a));
}
