/* MPICH's handles and objects, as versions 4 and 5 lay them out on 64-bit machines. */
#ifndef MPIDBG_MPICH_LAYOUT_H
#define MPIDBG_MPICH_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* A handle's top two bits say where its object is, and the next four what kind it is. */
enum handle_place { PLACE_NULL, PLACE_BUILTIN, PLACE_DIRECT, PLACE_INDIRECT };
enum { KIND_DATATYPE = 3, MAX_BLOCKS = 1 << 14, MAX_BLOCK_OBJECTS = 1 << 12 };

static inline enum handle_place handle_place(uint32_t handle)
{
    return (enum handle_place)(handle >> 30);
}

static inline unsigned handle_kind(uint32_t handle)
{
    return handle >> 26 & 0xf;
}

static inline uint32_t datatype_handle(enum handle_place place, uint32_t index)
{
    return (uint32_t)place << 30 | KIND_DATATYPE << 26 | index;
}

#define BUILTIN_INDEX(handle) ((handle)&0xffU)
#define DIRECT_INDEX(handle) ((handle)&0x3ffffffU)
#define INDIRECT_BLOCK(handle) (DIRECT_INDEX(handle) / MAX_BLOCK_OBJECTS)
#define INDIRECT_INDEX(handle) (DIRECT_INDEX(handle) % MAX_BLOCK_OBJECTS)

#define HANDLE_CHAR 0x4c000101U
#define HANDLE_INT 0x4c000405U
#define HANDLE_DOUBLE 0x4c00080bU

/* The first direct objects are the pair types, from MPI_FLOAT_INT on. */
enum { PAIR_TYPE_COUNT = 5 };

/* The start of a datatype. What follows varies with the build, and the stride with it. */
struct mpich_datatype {
    uint32_t handle;
    int32_t references;
    int64_t size, extent, ub, lb, true_ub, true_lb;
    uint64_t attributes;
    char name[128];
    int64_t alignment;
    int32_t is_committed, basic_type;
    int64_t element_count, element_size;
    int32_t is_contiguous;
    uint64_t contents;
};
_Static_assert(offsetof(struct mpich_datatype, contents) == 232, "as in MPICH");

/* Followed by its four arrays, each padded to CONTENTS_ALIGNMENT, as this is. */
struct mpich_contents {
    int32_t combiner;
    int64_t int_count, aint_count, count_count, type_count;
};
enum { CONTENTS_ALIGNMENT = 16 };

/* What every kind of object is allocated from. */
struct mpich_allocator {
    uint64_t free_list;
    int32_t is_initialised;
    uint64_t block_table;
    int32_t block_count;
    union {
        struct {
            int32_t allocated, available, kind, object_size;
        } before_4_3;
        struct {
            int32_t block_objects, allocated, available, kind, object_size;
        } from_4_3;
    };
    /* May be 0. */
    uint64_t direct;
};
_Static_assert(offsetof(struct mpich_allocator, direct) == 48, "as in MPICH");

#endif
