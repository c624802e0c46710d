/* The MPICH back end: from a handle to its object, and from an object to the neutral model. */
#include "backends/backend.h"

#include "builtins.h"
#include "contents.h"
#include "error.h"
#include "tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct mpich {
    struct memory *memory;
    struct mpich_tables tables;
    const struct predefined_type *predefined[PREDEFINED_SLOTS];
};

static int mpich_open(struct memory *memory, const struct module_ranges *ranges, void **state)
{
    struct mpich *mpich = malloc(sizeof *mpich);
    if (!mpich)
        return OUT_OF_MEMORY();
    int error = mpich_find_tables(memory, ranges, &mpich->tables);
    if (error) {
        free(mpich);
        return error;
    }
    mpich->memory = memory;
    for (unsigned slot = 0; slot < PREDEFINED_SLOTS; slot++)
        mpich->predefined[slot] = predefined_in_slot(slot);
    *state = mpich;
    return MPID_SUCCESS;
}

enum lookup { LIVE, NO_SUCH_PLACE, UNREADABLE, NOT_LIVE, INTERNAL, DAMAGED };

static enum lookup locate(const struct mpich *mpich, uint32_t handle, mpid_address_t *address)
{
    const struct mpich_tables *tables = &mpich->tables;
    uint64_t index = DIRECT_INDEX(handle);
    switch (handle_kind(handle) == KIND_DATATYPE ? handle_place(handle) : PLACE_NULL) {
    case PLACE_BUILTIN:
        *address = tables->builtins + (uint64_t)BUILTIN_INDEX(handle) * tables->stride;
        return mpich->predefined[BUILTIN_INDEX(handle)] ? LIVE : NO_SUCH_PLACE;
    case PLACE_DIRECT:
        *address = tables->direct + index * tables->stride;
        return index < tables->direct_count ? LIVE : NO_SUCH_PLACE;
    case PLACE_INDIRECT:
        if (INDIRECT_BLOCK(handle) >= tables->block_count ||
            INDIRECT_INDEX(handle) >= tables->block_objects)
            return NO_SUCH_PLACE;
        if (!memory_read(mpich->memory,
                         tables->block_table + INDIRECT_BLOCK(handle) * sizeof *address, address,
                         sizeof *address))
            return UNREADABLE;
        *address += (uint64_t)INDIRECT_INDEX(handle) * tables->stride;
        return LIVE;
    case PLACE_NULL:
        break;
    }
    return NO_SUCH_PLACE;
}

static const struct predefined_type *predefined_for(const struct mpich *mpich, uint32_t handle)
{
    if (handle_place(handle) == PLACE_BUILTIN)
        return mpich->predefined[BUILTIN_INDEX(handle)];
    if (handle_place(handle) == PLACE_DIRECT && DIRECT_INDEX(handle) < PAIR_TYPE_COUNT)
        return mpich->predefined[BUILTIN_SLOTS + DIRECT_INDEX(handle)];
    return NULL;
}

static enum lookup describe(const struct mpich_datatype *object, struct type_info *info)
{
    int64_t ub;
    if (!info->predefined && object->contents == 0)
        return INTERNAL;
    if (object->size < 0 || (info->predefined && object->size > UINT8_MAX) ||
        __builtin_add_overflow(object->lb, object->extent, &ub) ||
        __builtin_sub_overflow(object->true_ub, object->true_lb, &info->true_extent))
        return DAMAGED;
    info->c_handle = object->handle;
    info->fortran_handle = (int32_t)object->handle;
    info->references = object->references;
    memcpy(info->name, object->name, TYPE_NAME_SIZE);
    info->name[TYPE_NAME_SIZE] = '\0';
    info->size = object->size;
    info->lb = object->lb;
    info->extent = object->extent;
    info->true_lb = object->true_lb;
    info->contents_address = object->contents;
    info->flags = info->predefined ? MPID_TYPE_INFO_PREDEFINED | MPID_TYPE_INFO_COMMITTED : 0;
    if (object->is_committed)
        info->flags |= MPID_TYPE_INFO_COMMITTED;
    if (object->is_contiguous && info->size == info->extent && info->size == info->true_extent)
        info->flags |= MPID_TYPE_INFO_CONTIGUOUS;
    return LIVE;
}

/* Only the bits in `significant` have to match the object's own handle. */
static enum lookup look_up(const struct mpich *mpich, uint32_t handle, uint32_t significant,
                           struct type_info *info)
{
    struct mpich_datatype object;
    enum lookup result = locate(mpich, handle, &info->address);
    if (result != LIVE)
        return result;
    if (!memory_read(mpich->memory, info->address, &object, sizeof object))
        return UNREADABLE;
    if ((object.handle ^ handle) & significant || object.references <= 0)
        return NOT_LIVE;
    info->predefined = predefined_for(mpich, handle);
    return describe(&object, info);
}

static int explain(enum lookup result, uint32_t handle)
{
    static const char *const why_not[] = {
        [NO_SUCH_PLACE] = "no datatype has such a handle",
        [NOT_LIVE] = "it has been freed, or was never created",
        [INTERNAL] = "it is one of MPICH's own objects, or is still being built",
    };
    if (result == LIVE)
        return MPID_SUCCESS;
    if (result == UNREADABLE)
        return ERROR(MPID_ERR_READ, "can't read the memory that holds type %#" PRIx32, handle);
    if (result == DAMAGED)
        return ERROR(MPID_ERR_CORRUPT,
                     "type %#" PRIx32 " is damaged: its size or bounds are impossible", handle);
    return ERROR(MPID_ERR_NOT_FOUND, "%#" PRIx32 " is not a datatype: %s", handle,
                 handle == datatype_handle(PLACE_NULL, 0) ? "it is MPI_DATATYPE_NULL"
                                                          : why_not[result]);
}

/* MPICH's handles are the same 32 bits in both languages. */
static int mpich_read_type(void *state, langHandle handle, int language, struct type_info *info)
{
    (void)language;
    uint32_t narrow = (uint32_t)handle;
    if (handle != narrow && (int64_t)handle != (int32_t)narrow)
        return ERROR(MPID_ERR_NOT_FOUND,
                     "%#" PRIx64 " is not a datatype: MPICH's handles have 32 bits", handle);
    return explain(look_up(state, narrow, UINT32_MAX, info), narrow);
}

static bool mpich_read_predefined(void *state, const struct predefined_type *type,
                                  struct type_info *info)
{
    /* A builtin's handle holds its size too, which only the target knows. */
    const uint32_t all_but_size = ~(0xffU << 8);
    const struct mpich *mpich = state;
    for (uint32_t slot = 0; slot < PREDEFINED_SLOTS; slot++) {
        if (mpich->predefined[slot] != type)
            continue;
        if (slot < BUILTIN_SLOTS)
            return look_up(mpich, datatype_handle(PLACE_BUILTIN, slot), all_but_size, info) == LIVE;
        return look_up(mpich, datatype_handle(PLACE_DIRECT, slot - BUILTIN_SLOTS), UINT32_MAX,
                       info) == LIVE;
    }
    return false;
}

static int mpich_read_type_contents(void *state, const struct type_info *info,
                                    struct type_contents *contents)
{
    const struct mpich *mpich = state;
    return mpich_read_contents(mpich->memory, info, contents);
}

static int mpich_visit_types(void *state, type_visitor *visit, void *data)
{
    const struct mpich *mpich = state;
    const struct mpich_tables *tables = &mpich->tables;
    uint32_t total = tables->direct_count + tables->block_count * tables->block_objects;
    for (uint32_t i = PAIR_TYPE_COUNT; i < total; i++) {
        uint32_t handle = datatype_handle(PLACE_DIRECT, i);
        if (i >= tables->direct_count) {
            uint32_t nth = i - tables->direct_count;
            handle =
                datatype_handle(PLACE_INDIRECT, nth / tables->block_objects * MAX_BLOCK_OBJECTS +
                                                    nth % tables->block_objects);
        }
        struct type_info info;
        enum lookup result = look_up(mpich, handle, UINT32_MAX, &info);
        if (result == UNREADABLE)
            return explain(result, handle);
        /* A damaged type is listed, so that asking about it tells the user. */
        if (result == DAMAGED)
            info = (struct type_info){.c_handle = handle};
        if ((result == LIVE || result == DAMAGED) && !visit(data, &info))
            break;
    }
    return MPID_SUCCESS;
}

const struct mpi_backend mpich_backend = {
    .name = "MPICH",
    .constants = {.order_c = 56,
                  .order_fortran = 57,
                  .distribute_block = 121,
                  .distribute_cyclic = 122,
                  .distribute_none = 123,
                  .default_darg = -49767,
                  .undefined = -32766},
    .open = mpich_open,
    .close = free,
    .read_type = mpich_read_type,
    .read_predefined = mpich_read_predefined,
    .read_contents = mpich_read_type_contents,
    .visit_types = mpich_visit_types,
};
