/* A communicator's members: from the device's own tables before 5.0, and from its groups since. */
#include "mpich.h"

#include "error.h"

/* False if it can't be read. Processes of other jobs, from MPI_Comm_spawn, are in other tables. */
static bool look_up_in_map(struct memory *memory, const struct mpich_rank_map *map, int64_t rank,
                           struct mpich_process *process)
{
    int64_t index;
    switch (map->mode) {
    case MAP_DIRECT:
    case MAP_DIRECT_INTRA:
        index = rank;
        break;
    case MAP_OFFSET:
    case MAP_OFFSET_INTRA:
        index = map->offset + rank;
        break;
    case MAP_STRIDE:
    case MAP_STRIDE_INTRA:
        index = map->offset + rank * map->stride;
        break;
    case MAP_BLOCKS:
    case MAP_BLOCKS_INTRA:
        if (map->block <= 0)
            return false;
        index = map->offset + rank / map->block * map->stride + rank % map->block;
        break;
    case MAP_LIST:
    case MAP_LIST_INTRA:
        process->table = map->mode == MAP_LIST ? map->table : 0;
        return MEMORY_READ(memory, map->list + (uint64_t)rank * sizeof process->index,
                           &process->index);
    case MAP_MIXED_LIST:
        return MEMORY_READ(memory, map->list + (uint64_t)rank * sizeof *process, process);
    default:
        return false;
    }
    bool is_intra = map->mode % 2 == MAP_DIRECT_INTRA;
    *process = (struct mpich_process){is_intra ? 0 : map->table, (int32_t)index};
    return process->index == index;
}

static bool look_up_in_group(struct memory *memory, const struct mpich_group *group, uint64_t rank,
                             struct mpich_process *process)
{
    uint64_t id = group->offset + rank * group->stride;
    if (group->has_list && !MEMORY_READ(memory, group->list + rank * sizeof id, &id))
        return false;
    *process = (struct mpich_process){(int32_t)(id >> 32), (int32_t)id};
    return true;
}

static bool to_world_rank(const struct mpich *mpich, struct mpich_process process, int *world_rank)
{
    *world_rank = process.table == 0 ? process.index : MPID_NOT_IN_WORLD;
    return process.table != 0 || (process.index >= 0 && process.index < mpich->comms.world_size);
}

static bool read_from_map(const struct mpich *mpich, const struct comm_info *info,
                          enum comm_group which, int world_ranks[])
{
    /* The first map is of those that the communicator sends to. */
    struct mpich_rank_map maps[2];
    const struct mpich_rank_map *map = &maps[which == LOCAL_GROUP && info->remote_size > 0];
    if (!MEMORY_READ(mpich->memory, info->address + mpich->comms.rank_maps, &maps) ||
        map->size != group_size(info, which))
        return false;
    for (int rank = 0; rank < map->size; rank++) {
        struct mpich_process process;
        if (!look_up_in_map(mpich->memory, map, rank, &process) ||
            !to_world_rank(mpich, process, &world_ranks[rank]))
            return false;
    }
    return true;
}

static bool read_from_connections(const struct mpich *mpich, const struct comm_info *info,
                                  enum comm_group which, int world_ranks[])
{
    /* As with the rank maps, an intercommunicator's own group is in the second table. */
    size_t nth = which == LOCAL_GROUP && info->remote_size > 0;
    mpid_address_t pointer = info->address + mpich->comms.connections + nth * sizeof pointer;
    mpid_address_t table = mpich_connection_table(mpich->memory, pointer, group_size(info, which));
    for (int rank = 0; table && rank < group_size(info, which); rank++) {
        struct mpich_connection connection;
        if (!mpich_read_connection(mpich->memory, table, rank, &connection))
            return false;
        struct mpich_process process = {connection.job != mpich->comms.world_job,
                                        connection.rank_in_job};
        if (!to_world_rank(mpich, process, &world_ranks[rank]))
            return false;
    }
    return table != 0;
}

static bool read_from_group(const struct mpich *mpich, const struct comm_info *info,
                            enum comm_group which, int world_ranks[])
{
    const struct comm_layout *layout = &mpich->comms.layout;
    unsigned offset = which == LOCAL_GROUP ? layout->local_group : layout->remote_group;
    mpid_address_t address;
    struct mpich_group group;
    if (!MEMORY_READ(mpich->memory, info->address + offset, &address) ||
        !MEMORY_READ(mpich->memory, address, &group) || handle_kind(group.handle) != KIND_GROUP ||
        group.size != group_size(info, which))
        return false;
    for (int rank = 0; rank < group.size; rank++) {
        struct mpich_process process;
        if (!look_up_in_group(mpich->memory, &group, (uint64_t)rank, &process) ||
            !to_world_rank(mpich, process, &world_ranks[rank]))
            return false;
    }
    return true;
}

/* The standard fixes these two groups, which MPI_Finalize frees early. */
static bool list_predefined(const struct mpich_comms *comms, int size, int world_ranks[])
{
    for (int rank = 0; rank < size; rank++)
        world_ranks[rank] = size == 1 ? comms->world_rank : rank;
    return size == 1 || size == comms->world_size;
}

int mpich_read_members(void *state, const struct comm_info *info, enum comm_group group,
                       int world_ranks[])
{
    const struct mpich *mpich = state;
    bool is_read;
    if (info->flags & MPID_COMM_INFO_PREDEFINED)
        is_read = list_predefined(&mpich->comms, info->size, world_ranks);
    else if (mpich->comms.layout.local_group)
        is_read = read_from_group(mpich, info, group, world_ranks);
    else if (mpich->comms.rank_maps)
        is_read = read_from_map(mpich, info, group, world_ranks);
    else if (mpich->comms.connections)
        is_read = read_from_connections(mpich, info, group, world_ranks);
    else
        return ERROR(MPID_ERR_UNAVAILABLE,
                     "members are unavailable: %s has the tables of neither the ch3 nor the ch4 "
                     "device",
                     mpich->module);
    return is_read ? MPID_SUCCESS : comm_damaged(info, "members");
}
