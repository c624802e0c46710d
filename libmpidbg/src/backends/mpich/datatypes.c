/* From a datatype's handle to its object, and from that to the neutral model. */
#include "handles.h"

#include <string.h>

static enum lookup describe(const struct mpich *mpich, const struct mpich_datatype *object,
                            struct type_info *info)
{
    int64_t ub;
    if (!info->predefined && object->contents == 0)
        return INTERNAL;
    if (object->size < 0 || (info->predefined && object->size > UINT8_MAX) ||
        __builtin_add_overflow(object->lb, object->extent, &ub) ||
        __builtin_sub_overflow(object->true_ub, object->true_lb, &info->true_extent))
        return DAMAGED;
    info->c_handle = mpich_c_handle(mpich, object->handle, info->address);
    info->fortran_handle = mpich_fortran_handle(mpich, object->handle);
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
    info->predefined = mpich_predefined_type(mpich, handle);
    if (handle_place(handle) == PLACE_BUILTIN && !info->predefined)
        return NO_SUCH_PLACE;
    enum lookup result = pool_locate(mpich->memory, &mpich->types, handle, &info->address);
    if (result != LIVE)
        return result;
    if (!memory_read(mpich->memory, info->address, &object, sizeof object))
        return UNREADABLE;
    if ((object.handle ^ handle) & significant || object.references <= 0)
        return NOT_LIVE;
    return describe(mpich, &object, info);
}

int mpich_read_type(void *state, langHandle handle, int language, struct type_info *info)
{
    uint32_t inner;
    int error = mpich_inner_handle(state, KIND_DATATYPE, handle, language, &inner);
    if (error)
        return error;
    return explain_lookup(KIND_DATATYPE, look_up(state, inner, UINT32_MAX, info), handle);
}

bool mpich_read_predefined(void *state, const struct predefined_type *type, struct type_info *info)
{
    /* A builtin's handle holds its size too, which only the target knows. */
    const uint32_t all_but_size = ~(0xffU << 8);
    uint32_t inner;
    return mpich_predefined_handle(state, type, &inner) &&
           look_up(state, inner, all_but_size, info) == LIVE;
}

int mpich_visit_types(void *state, type_visitor *visit, void *data)
{
    const struct mpich *mpich = state;
    for (uint32_t i = PAIR_TYPE_COUNT; i < pool_capacity(&mpich->types); i++) {
        uint32_t handle = pool_handle(&mpich->types, i);
        struct type_info info;
        enum lookup result = look_up(mpich, handle, UINT32_MAX, &info);
        if (result == UNREADABLE)
            return explain_lookup(KIND_DATATYPE, result, handle);
        /* A damaged type is listed, so that asking about it tells the user. */
        if (result == DAMAGED)
            info = (struct type_info){.c_handle = mpich_c_handle(mpich, handle, info.address)};
        if ((result == LIVE || result == DAMAGED) && !visit(data, &info))
            break;
    }
    return MPID_SUCCESS;
}
