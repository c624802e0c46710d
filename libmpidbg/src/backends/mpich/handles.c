#include "handles.h"

#include "abi_handles.h"

const struct predefined_type *mpich_predefined_type(const struct mpich *mpich, uint32_t inner)
{
    if (handle_kind(inner) != KIND_DATATYPE)
        return NULL;
    if (handle_place(inner) == PLACE_BUILTIN)
        return mpich->predefined[BUILTIN_INDEX(inner)];
    if (handle_place(inner) == PLACE_DIRECT && DIRECT_INDEX(inner) < PAIR_TYPE_COUNT)
        return mpich->predefined[BUILTIN_SLOTS + DIRECT_INDEX(inner)];
    return NULL;
}

bool mpich_predefined_handle(const struct mpich *mpich, const struct predefined_type *type,
                             uint32_t *inner)
{
    for (uint32_t slot = 0; type && slot < PREDEFINED_SLOTS; slot++) {
        if (mpich->predefined[slot] != type)
            continue;
        *inner = slot < BUILTIN_SLOTS ? datatype_handle(PLACE_BUILTIN, slot)
                                      : datatype_handle(PLACE_DIRECT, slot - BUILTIN_SLOTS);
        return true;
    }
    return false;
}

/* The handle in a predefined type's object is whole. */
static bool from_abi_type(const struct mpich *mpich, langHandle handle, uint32_t *inner)
{
    mpid_address_t address;
    return mpich_predefined_handle(mpich, abi_predefined_type(handle), inner) &&
           pool_locate(mpich->memory, &mpich->types, *inner, &address) == LIVE &&
           MEMORY_READ(mpich->memory, address, inner);
}

static bool from_abi_constant(const struct mpich *mpich, enum handle_kind kind, langHandle handle,
                              uint32_t *inner)
{
    if (kind == KIND_COMM && (handle == ABI_COMM_WORLD || handle == ABI_COMM_SELF))
        *inner = handle == ABI_COMM_WORLD ? HANDLE_WORLD : HANDLE_SELF;
    else if ((kind == KIND_COMM && handle == ABI_COMM_NULL) ||
             (kind == KIND_DATATYPE && handle == ABI_DATATYPE_NULL) ||
             (kind == KIND_REQUEST && handle == ABI_REQUEST_NULL))
        *inner = make_handle(kind, PLACE_NULL, 0);
    else
        return kind == KIND_DATATYPE && from_abi_type(mpich, handle, inner);
    return true;
}

static bool from_abi(const struct mpich *mpich, enum handle_kind kind, langHandle handle,
                     int language, uint32_t *inner)
{
    if (handle < ABI_FIRST_USER_HANDLE)
        return from_abi_constant(mpich, kind, handle, inner);
    return language == MPID_TYPE_LANG_C && handle % 8 == 0 &&
           MEMORY_READ(mpich->memory, handle, inner) && handle_kind(*inner) == kind &&
           handle_place(*inner) != PLACE_NULL;
}

int mpich_inner_handle(const struct mpich *mpich, enum handle_kind kind, langHandle handle,
                       int language, uint32_t *inner)
{
    if (mpich->is_abi && from_abi(mpich, kind, handle, language, inner))
        return MPID_SUCCESS;
    *inner = (uint32_t)handle;
    if (handle == *inner || (int64_t)handle == (int32_t)*inner)
        return MPID_SUCCESS;
    return not_an_object(kind, handle,
                         mpich->is_abi ? "there is none at that address"
                                       : "MPICH's handles have 32 bits");
}

/* 0 for a handle that isn't predefined. */
static mpid_address_t to_abi_constant(const struct mpich *mpich, uint32_t inner)
{
    const struct predefined_type *type = mpich_predefined_type(mpich, inner);
    if (type)
        return abi_handle_of(type);
    return inner == HANDLE_WORLD ? ABI_COMM_WORLD : inner == HANDLE_SELF ? ABI_COMM_SELF : 0;
}

mpid_address_t mpich_c_handle(const struct mpich *mpich, uint32_t inner, mpid_address_t address)
{
    if (!mpich->is_abi)
        return inner;
    mpid_address_t constant = to_abi_constant(mpich, inner);
    return constant ? constant : address;
}

int64_t mpich_fortran_handle(const struct mpich *mpich, uint32_t inner)
{
    mpid_address_t constant = mpich->is_abi ? to_abi_constant(mpich, inner) : 0;
    return constant ? (int64_t)constant : (int32_t)inner;
}
