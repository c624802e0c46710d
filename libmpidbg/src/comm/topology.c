/* Reads a topology's arrays, and checks them against the communicator's rank and size. */
#include "error.h"
#include "handle.h"

#include <stdlib.h>

enum { MAX_DIMENSIONS = 1 << 16 };

/* Ranks go through a grid in row-major order. */
static bool fits_grid(const struct comm_info *comm, const mpid_topology_t *grid)
{
    int64_t size = 1, rank = 0;
    for (int i = 0; i < grid->ndims && size <= comm->size; i++) {
        if (grid->coords[i] < 0 || grid->coords[i] >= grid->dims[i])
            return false;
        size *= grid->dims[i];
        rank = rank * grid->dims[i] + grid->coords[i];
    }
    return size == comm->size && rank == comm->rank;
}

static bool read_grid(mpid_comm_handle_t *handle, const struct topology_info *info,
                      mpid_topology_t *grid)
{
    struct memory *memory = &handle->process->memory;
    size_t bytes = (size_t)info->ndims * sizeof(int);
    grid->ndims = info->ndims;
    grid->dims = (int *)(grid + 1);
    grid->periods = grid->dims + info->ndims;
    grid->coords = grid->periods + info->ndims;
    grid->indegree = grid->outdegree = 2 * info->ndims;
    if (!memory_read(memory, info->dims, grid->dims, bytes) ||
        !memory_read(memory, info->periods, grid->periods, bytes) ||
        !memory_read(memory, info->coords, grid->coords, bytes))
        return false;
    for (int i = 0; i < info->ndims; i++)
        grid->periods[i] = grid->periods[i] != 0;
    return fits_grid(&handle->info, grid);
}

static bool read_graph(mpid_comm_handle_t *handle, const struct topology_info *info,
                       mpid_topology_t *graph)
{
    struct memory *memory = &handle->process->memory;
    int before = 0, after;
    mpid_address_t own = info->index + (uint64_t)handle->info.rank * sizeof after;
    if ((handle->info.rank > 0 && !MEMORY_READ(memory, own - sizeof before, &before)) ||
        !MEMORY_READ(memory, own, &after) || before < 0 || after < before)
        return false;
    graph->indegree = graph->outdegree = after - before;
    return true;
}

static bool read_arrays(mpid_comm_handle_t *handle, const struct topology_info *info,
                        mpid_topology_t *topology)
{
    *topology = (mpid_topology_t){
        .kind = info->kind, .indegree = info->indegree, .outdegree = info->outdegree};
    if (info->kind == MPID_TOPOLOGY_CARTESIAN)
        return read_grid(handle, info, topology);
    if (info->kind == MPID_TOPOLOGY_GRAPH)
        return read_graph(handle, info, topology);
    return info->indegree >= 0 && info->outdegree >= 0;
}

int mpid_comm_query_topo(mpid_comm_handle_t *handle, mpid_topology_t **topology)
{
    struct topology_info info;
    int error = comm_handle_check(handle);
    if (!error)
        error = handle->process->backend->read_topology(handle->process->mpi, &handle->info, &info);
    if (error)
        return error;
    if (info.ndims < 0 || info.ndims > MAX_DIMENSIONS)
        return comm_damaged(&handle->info, "topology");

    /* One allocation, so that mpid_free() frees the arrays too. */
    mpid_topology_t *made = malloc(sizeof *made + 3 * (size_t)info.ndims * sizeof(int));
    if (!made)
        return OUT_OF_MEMORY();
    if (!read_arrays(handle, &info, made))
        error = comm_damaged(&handle->info, "topology");
    if (error || !topology)
        free(made);
    else
        *topology = made;
    return error;
}
