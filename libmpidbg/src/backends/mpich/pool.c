#include "pool.h"

#include "error.h"

#include <inttypes.h>
#include <string.h>

enum { MIN_STRIDE = 64, MAX_STRIDE = 4096, BLOCK_OBJECTS_BEFORE_4_3 = 1024 };

/* Offsets in an allocator, or 0 where a version lacks the field. */
static const struct allocator_layout {
    unsigned kind, object_size, direct, direct_count, allocated, block_objects;
} layouts[] = {
    /* 4.0 to 4.2. */
    {.allocated = 28, .kind = 36, .object_size = 40, .direct = 48},
    /* From 4.3. */
    {.block_objects = 28, .allocated = 32, .kind = 40, .object_size = 44, .direct = 48},
    /* 3.4, and Intel MPI. */
    {.kind = 28, .object_size = 32, .direct = 40, .direct_count = 48},
};

static int32_t int_at(const void *bytes, unsigned offset)
{
    int32_t number;
    memcpy(&number, (const char *)bytes + offset, sizeof number);
    return number;
}

static bool is_stride(int32_t size)
{
    return size >= MIN_STRIDE && size <= MAX_STRIDE && size % 8 == 0;
}

static bool decode_as(const struct allocator_layout *layout, const void *bytes,
                      struct allocator *out)
{
    struct mpich_allocator raw;
    memcpy(&raw, bytes, sizeof raw);
    *out = (struct allocator){
        .is_initialised = raw.is_initialised,
        .pool.kind = (enum handle_kind)int_at(bytes, layout->kind),
        .pool.block_table = raw.block_table,
        .pool.block_count = (uint32_t)raw.block_count,
        .pool.block_objects = layout->block_objects ? (uint32_t)int_at(bytes, layout->block_objects)
                                                    : BLOCK_OBJECTS_BEFORE_4_3,
        .pool.stride = (uint32_t)int_at(bytes, layout->object_size),
        .pool.is_before_4 = !layout->allocated,
    };
    memcpy(&out->direct, (const char *)bytes + layout->direct, sizeof out->direct);
    if (layout->allocated)
        out->allocated = int_at(bytes, layout->allocated);
    else if (raw.is_initialised)
        out->allocated = int_at(bytes, layout->direct_count) +
                         (int64_t)out->pool.block_count * out->pool.block_objects;
    else if (raw.block_table != 0 || raw.block_count != 0)
        return false; /* That is the middle of a later version's allocator. */
    /* 3.4's allocator with no free object passes for 4.0's, 8 bytes earlier, but for its table. */
    return (raw.is_initialised == 0 || raw.is_initialised == 1) && raw.block_table % 8 == 0 &&
           out->pool.block_count <= MAX_BLOCKS && out->pool.block_objects <= MAX_BLOCK_OBJECTS &&
           out->allocated >= 0;
}

bool allocator_decode(const void *bytes, enum handle_kind kind, struct allocator *out)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (int_at(bytes, layouts[i].kind) == (int32_t)kind &&
            is_stride(int_at(bytes, layouts[i].object_size)))
            return decode_as(&layouts[i], bytes, out);
    return false;
}

/* Intel MPI's blocks are larger than MPICH 3.4's. Each object of a block holds its own handle. */
static void measure_blocks(struct memory *memory, struct allocator *allocator)
{
    struct mpich_pool larger = allocator->pool;
    larger.block_objects = MAX_BLOCK_OBJECTS;
    uint32_t last = make_handle(larger.kind, PLACE_INDIRECT, MAX_BLOCK_OBJECTS - 1), handle;
    mpid_address_t address;
    if (pool_locate(memory, &larger, last, &address) != LIVE ||
        !MEMORY_READ(memory, address, &handle) || handle != last)
        return;
    allocator->allocated =
        allocator_direct_count(allocator) + (int64_t)larger.block_count * larger.block_objects;
    allocator->pool = larger;
}

bool allocator_read(struct memory *memory, mpid_address_t address, enum handle_kind kind,
                    struct allocator *out)
{
    struct mpich_allocator raw;
    if (!memory_read(memory, address, &raw, sizeof raw) || !allocator_decode(&raw, kind, out))
        return false;
    out->pool.allocator = address;
    if (out->pool.is_before_4)
        measure_blocks(memory, out);
    return true;
}

int64_t allocator_direct_count(const struct allocator *allocator)
{
    return allocator->allocated -
           (int64_t)allocator->pool.block_count * allocator->pool.block_objects;
}

enum lookup pool_locate(struct memory *memory, const struct mpich_pool *pool, uint32_t handle,
                        mpid_address_t *address)
{
    switch (handle_kind(handle) == pool->kind ? handle_place(handle) : PLACE_NULL) {
    case PLACE_BUILTIN:
        *address = pool->builtins + (uint64_t)BUILTIN_INDEX(handle) * pool->stride;
        return LIVE;
    case PLACE_DIRECT:
        *address = pool->direct + (uint64_t)DIRECT_INDEX(handle) * pool->stride;
        return DIRECT_INDEX(handle) < pool->direct_count ? LIVE : NO_SUCH_PLACE;
    case PLACE_INDIRECT:
        if (INDIRECT_BLOCK(handle) >= pool->block_count ||
            INDIRECT_INDEX(handle) >= pool->block_objects)
            return NO_SUCH_PLACE;
        if (!memory_read(memory, pool->block_table + INDIRECT_BLOCK(handle) * sizeof *address,
                         address, sizeof *address))
            return UNREADABLE;
        *address += (uint64_t)INDIRECT_INDEX(handle) * pool->stride;
        return LIVE;
    case PLACE_NULL:
        break;
    }
    return handle == make_handle(pool->kind, PLACE_NULL, 0) ? NULL_HANDLE : NO_SUCH_PLACE;
}

uint32_t pool_capacity(const struct mpich_pool *pool)
{
    return pool->direct_count + pool->block_count * pool->block_objects;
}

uint32_t pool_handle(const struct mpich_pool *pool, uint32_t nth)
{
    if (nth < pool->direct_count)
        return make_handle(pool->kind, PLACE_DIRECT, nth);
    nth -= pool->direct_count;
    return make_handle(pool->kind, PLACE_INDIRECT,
                       nth / pool->block_objects * MAX_BLOCK_OBJECTS + nth % pool->block_objects);
}

static const struct {
    const char *noun, *null, *damage;
} words[] = {
    [KIND_COMM] = {"communicator", "it is MPI_COMM_NULL", "its rank or size is impossible"},
    [KIND_DATATYPE] = {"datatype", "it is MPI_DATATYPE_NULL", "its size or bounds are impossible"},
    [KIND_REQUEST] = {"request", "it is MPI_REQUEST_NULL", "its kind is impossible"},
};

int not_an_object(enum handle_kind kind, langHandle handle, const char *why)
{
    return ERROR(MPID_ERR_NOT_FOUND, "%#" PRIx64 " is not a %s: %s", handle, words[kind].noun, why);
}

int explain_lookup(enum handle_kind kind, enum lookup result, langHandle handle)
{
    static const char *const why_not[] = {
        [NO_SUCH_PLACE] = "none has such a handle",
        [NOT_LIVE] = "it has been freed, or was never created",
        [INTERNAL] = "it is one of MPICH's own objects, or is still being built",
    };
    const char *noun = words[kind].noun;
    /* A Fortran handle may have come with its sign. */
    if ((int64_t)handle < 0)
        handle = (uint32_t)handle;
    if (result == LIVE)
        return MPID_SUCCESS;
    if (result == UNREADABLE)
        return ERROR(MPID_ERR_READ, "can't read the memory that holds %s %#" PRIx64, noun, handle);
    if (result == DAMAGED)
        return ERROR(MPID_ERR_CORRUPT, "%s %#" PRIx64 " is damaged: %s", noun, handle,
                     words[kind].damage);
    return not_an_object(kind, handle, result == NULL_HANDLE ? words[kind].null : why_not[result]);
}
