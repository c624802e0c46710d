/*
 * MPICH keeps a topology as one of the communicator's attributes, under a key that only a local
 * variable names. It is known here by its callbacks, which are MPICH's own, and by its contents.
 */
#include "mpich.h"

/* Ends a cycle. */
enum { MAX_ATTRIBUTES = 1 << 16 };

static bool is_own_code(const struct mpich_comms *comms, mpid_address_t function)
{
    return function > comms->code_start && function < comms->code_end;
}

static bool decode(const struct mpich_topology *raw, int size, struct topology_info *topology)
{
    bool is_grid = raw->kind == TOPOLOGY_CARTESIAN || raw->kind == ABI_CARTESIAN;
    bool is_graph = raw->kind == TOPOLOGY_GRAPH || raw->kind == ABI_GRAPH;
    bool is_dist_graph = raw->kind == TOPOLOGY_DIST_GRAPH || raw->kind == ABI_DIST_GRAPH;
    if (is_grid && raw->cartesian.nodes == size)
        *topology = (struct topology_info){.kind = MPID_TOPOLOGY_CARTESIAN,
                                           .ndims = raw->cartesian.ndims,
                                           .dims = raw->cartesian.dims,
                                           .periods = raw->cartesian.periods,
                                           .coords = raw->cartesian.coords};
    else if (is_graph && raw->graph.nodes == size)
        *topology = (struct topology_info){.kind = MPID_TOPOLOGY_GRAPH, .index = raw->graph.index};
    else if (is_dist_graph && (uint32_t)raw->dist_graph.is_weighted <= 1)
        *topology = (struct topology_info){.kind = MPID_TOPOLOGY_DIST_GRAPH,
                                           .indegree = raw->dist_graph.indegree,
                                           .outdegree = raw->dist_graph.outdegree};
    else
        return false;
    return true;
}

int mpich_read_topology(void *state, const struct comm_info *info, struct topology_info *topology)
{
    const struct mpich *mpich = state;
    struct mpich_attribute attribute;
    *topology = (struct topology_info){.kind = MPID_TOPOLOGY_NONE};
    if (!MEMORY_READ(mpich->memory, info->address + mpich->comms.layout.attributes,
                     &attribute.next))
        return comm_damaged(info, "attributes");
    for (int seen = 0; attribute.next != 0; seen++) {
        struct mpich_keyval key;
        struct mpich_topology raw;
        if (seen == MAX_ATTRIBUTES || !MEMORY_READ(mpich->memory, attribute.next, &attribute) ||
            !MEMORY_READ(mpich->memory, attribute.key, &key) ||
            handle_kind(key.handle) != KIND_KEYVAL)
            return comm_damaged(info, "attributes");
        if (key.copy.proxy == 0 || key.delete.proxy == 0)
            return ERROR(MPID_ERR_UNAVAILABLE,
                         "the topology is unavailable: %s keeps attributes in another way",
                         mpich->module);
        if (is_own_code(&mpich->comms, key.copy.function) &&
            is_own_code(&mpich->comms, key.delete.function) &&
            MEMORY_READ(mpich->memory, attribute.value, &raw) && decode(&raw, info->size, topology))
            break;
    }
    return MPID_SUCCESS;
}
