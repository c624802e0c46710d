#include "comm_tables.h"

#include "backends/scan.h"
#include "error.h"
#include "product.h"

#include <string.h>

/* A mutex lies among the fields, and glibc's is 8 bytes longer on aarch64 than on x86-64. */
#define LAYOUT_4(longer)                                                                           \
    {                                                                                              \
        .context = 64 + (longer), .receive_context = 66 + (longer), .remote_size = 68 + (longer),  \
        .rank = 72 + (longer), .attributes = 80 + (longer), .size = 88 + (longer),                 \
        .kind = 112 + (longer), .name = 116 + (longer)                                             \
    }
#define LAYOUT_5(longer)                                                                           \
    {                                                                                              \
        .context = 12, .receive_context = 16, .rank = 20, .size = 24, .local_group = 32,           \
        .kind = 40, .remote_size = 180 + (longer), .remote_group = 184 + (longer),                 \
        .name = 200 + (longer), .attributes = 344 + (longer)                                       \
    }
#define LAYOUT_INTEL                                                                               \
    {                                                                                              \
        .context = 64, .receive_context = 68, .remote_size = 72, .rank = 76, .attributes = 80,     \
        .size = 88, .kind = 152, .name = 156                                                       \
    }
/* MPICH 3.4 has the layout of 4. */
static const struct comm_layout layouts[] = {LAYOUT_4(0), LAYOUT_4(8), LAYOUT_5(0), LAYOUT_5(8),
                                             LAYOUT_INTEL};

bool mpich_read_comm_fields(struct memory *memory, const struct comm_layout *layout,
                            mpid_address_t address, struct comm_fields *fields)
{
    return MEMORY_READ(memory, address, &fields->handle) &&
           MEMORY_READ(memory, address + sizeof fields->handle, &fields->references) &&
           MEMORY_READ(memory, address + layout->context, &fields->context) &&
           MEMORY_READ(memory, address + layout->receive_context, &fields->receive_context) &&
           MEMORY_READ(memory, address + layout->rank, &fields->rank) &&
           MEMORY_READ(memory, address + layout->size, &fields->size) &&
           MEMORY_READ(memory, address + layout->remote_size, &fields->remote_size) &&
           MEMORY_READ(memory, address + layout->kind, &fields->kind);
}

/* MPI_Finalize releases the builtins before it waits for other ranks, and leaves their fields. */
static bool is_builtin(const struct comm_fields *comm, uint32_t handle)
{
    return comm->handle == handle && comm->references >= 0 && comm->kind == INTRACOMM &&
           comm->context == BUILTIN_INDEX(handle) << CONTEXT_PREFIX_SHIFT && comm->rank >= 0 &&
           comm->rank < comm->size && comm->remote_size == comm->size;
}

/* The device's part moves with the build. It is taken only if one place alone fits. */
static unsigned find_rank_maps(struct memory *memory, const struct mpich_comms *comms, int rank)
{
    unsigned found = 0;
    struct mpich_rank_map world[2], self[2];
    for (unsigned at = comms->layout.name / 8 * 8; at + sizeof world <= comms->pool.stride;
         at += 8) {
        if (!MEMORY_READ(memory, comms->pool.builtins + at, &world) ||
            !MEMORY_READ(memory, comms->pool.builtins + comms->pool.stride + at, &self))
            return 0;
        if (world[0].mode != MAP_DIRECT_INTRA || world[0].table != 0 ||
            world[0].size != comms->world_size || world[1].mode != MAP_NONE ||
            self[0].mode != MAP_OFFSET_INTRA || self[0].size != 1 || self[0].offset != rank ||
            self[1].mode != MAP_NONE)
            continue;
        if (found)
            return 0;
        found = at;
    }
    return found;
}

bool mpich_read_connection(struct memory *memory, mpid_address_t table, int rank,
                           struct mpich_connection *connection)
{
    mpid_address_t address = table + sizeof(struct mpich_connection_table);
    return MEMORY_READ(memory, address + (uint64_t)rank * sizeof address, &address) &&
           MEMORY_READ(memory, address, connection);
}

mpid_address_t mpich_connection_table(struct memory *memory, mpid_address_t pointer, int size)
{
    mpid_address_t address;
    struct mpich_connection_table table;
    bool is_table = MEMORY_READ(memory, pointer, &address) && address != 0 &&
                    MEMORY_READ(memory, address, &table) && table.references > 0 &&
                    table.size >= size;
    return is_table ? address : 0;
}

/* This process has the same connection in the world's table and in that of MPI_COMM_SELF. */
static void find_connections(struct memory *memory, struct mpich_comms *comms, int rank)
{
    const struct mpich_pool *pool = &comms->pool;
    for (unsigned at = comms->layout.name / 8 * 8; at < pool->stride; at += 8) {
        struct mpich_connection in_world, in_self;
        mpid_address_t world =
            mpich_connection_table(memory, pool->builtins + at, comms->world_size);
        mpid_address_t self = mpich_connection_table(memory, pool->builtins + pool->stride + at, 1);
        if (world && self && mpich_read_connection(memory, world, rank, &in_world) &&
            mpich_read_connection(memory, self, 0, &in_self) && in_world.job != 0 &&
            in_world.job == in_self.job && in_world.rank_in_job == rank &&
            in_self.rank_in_job == rank) {
            comms->connections = at;
            comms->world_job = in_world.job;
            return;
        }
    }
}

static bool find_layout(struct memory *memory, struct mpich_comms *comms)
{
    const struct mpich_pool *pool = &comms->pool;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        struct comm_fields world, self;
        if (!mpich_read_comm_fields(memory, &layouts[i], pool->builtins, &world) ||
            !mpich_read_comm_fields(memory, &layouts[i], pool->builtins + pool->stride, &self) ||
            !is_builtin(&world, HANDLE_WORLD) || !is_builtin(&self, HANDLE_SELF) || self.size != 1)
            continue;
        comms->layout = layouts[i];
        comms->world_size = world.size;
        comms->world_rank = world.rank;
        comms->rank_maps = layouts[i].local_group ? 0 : find_rank_maps(memory, comms, world.rank);
        comms->connections = 0;
        if (!layouts[i].local_group && !comms->rank_maps)
            find_connections(memory, comms, world.rank);
        return true;
    }
    return false;
}

static bool take(struct memory *memory, mpid_address_t allocator_address, mpid_address_t world,
                 struct mpich_comms *comms)
{
    struct allocator allocator;
    if (!allocator_read(memory, allocator_address, KIND_COMM, &allocator))
        return false;
    int64_t direct_count = allocator_direct_count(&allocator);
    comms->pool = allocator.pool;
    comms->pool.builtins = world;
    comms->pool.direct = allocator.direct;
    comms->pool.direct_count = (uint32_t)direct_count;
    return direct_count >= 0 && direct_count <= MAX_DIRECT_OBJECTS && find_layout(memory, comms);
}

struct scan_results {
    struct candidates allocators, worlds, released_worlds;
};

static void look_at(void *data, const unsigned char *bytes, mpid_address_t address)
{
    struct scan_results *found = data;
    struct allocator allocator;
    int32_t start[2];
    memcpy(start, bytes, sizeof start);
    /* A variable that holds the handle is often followed by another handle, and not a count. */
    if (start[0] == HANDLE_WORLD && start[1] > 0 && handle_place((uint32_t)start[1]) == PLACE_NULL)
        candidates_add(&found->worlds, address);
    else if (start[0] == HANDLE_WORLD && start[1] == 0)
        candidates_add(&found->released_worlds, address);
    else if (allocator_decode(bytes, KIND_COMM, &allocator))
        candidates_add(&found->allocators, address);
}

static bool take_any(struct memory *memory, const struct candidates *allocators,
                     const struct candidates *worlds, struct mpich_comms *comms)
{
    for (int a = 0; a < allocators->count; a++)
        for (int w = 0; w < worlds->count; w++)
            if (take(memory, allocators->addresses[a], worlds->addresses[w], comms))
                return true;
    return false;
}

static int search(struct memory *memory, const struct module_ranges *ranges, const char *module,
                  struct mpich_comms *comms)
{
    mpid_address_t allocator, world;
    if (target_find_symbol(memory->target, module, "MPIR_Comm_mem", &allocator) &&
        target_find_symbol(memory->target, module, "MPIR_Comm_builtin", &world) &&
        take(memory, allocator, world, comms))
        return MPID_SUCCESS;

    struct scan_results found = {0};
    struct scan scan = {memory,         look_at, &found, sizeof(struct mpich_allocator),
                        MAX_SCAN_BYTES, false};
    scan_module(&scan, ranges, module);
    if (take_any(memory, &found.allocators, &found.worlds, comms) ||
        take_any(memory, &found.allocators, &found.released_worlds, comms))
        return MPID_SUCCESS;
    if (found.worlds.count == 0)
        return ERROR(MPID_ERR_UNAVAILABLE,
                     "the communicators of %s are unavailable: it has no MPI_COMM_WORLD to check "
                     "their layout against",
                     memory->target->name);
    return mpich_unknown_layout(memory, module, "communicators");
}

/* A module's code comes before its data, and after whatever writable memory precedes that. */
static void find_code(const struct module_ranges *ranges, const char *module,
                      struct mpich_comms *comms)
{
    comms->code_start = comms->code_end = 0;
    for (size_t i = 0; i < ranges->count && comms->code_end == 0; i++) {
        if (strcmp(ranges->items[i].module, module) == 0)
            comms->code_end = ranges->items[i].start;
        else
            comms->code_start = ranges->items[i].end;
    }
}

int mpich_find_comms(struct memory *memory, const char *module, struct mpich_comms *comms)
{
    if (comms->pool.allocator && take(memory, comms->pool.allocator, comms->pool.builtins, comms))
        return MPID_SUCCESS;
    struct module_ranges ranges;
    int error = module_ranges_list(&ranges, memory->target);
    if (error)
        return error;
    find_code(&ranges, module, comms);
    error = search(memory, &ranges, module, comms);
    module_ranges_free(&ranges);
    return error;
}
