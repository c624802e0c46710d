/* MPICH's handles and objects, as versions 3.4 to 5 lay them out on 64-bit machines. */
#ifndef MPIDBG_MPICH_LAYOUT_H
#define MPIDBG_MPICH_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* A handle's top two bits say where its object is, and the next four what kind it is. */
enum handle_place { PLACE_NULL, PLACE_BUILTIN, PLACE_DIRECT, PLACE_INDIRECT };
enum handle_kind {
    KIND_COMM = 1,
    KIND_GROUP = 2,
    KIND_DATATYPE = 3,
    KIND_KEYVAL = 9,
    KIND_REQUEST = 11
};
enum { MAX_BLOCKS = 1 << 14, MAX_BLOCK_OBJECTS = 1 << 12 };

static inline enum handle_place handle_place(uint32_t handle)
{
    return (enum handle_place)(handle >> 30);
}

static inline unsigned handle_kind(uint32_t handle)
{
    return handle >> 26 & 0xf;
}

static inline uint32_t make_handle(enum handle_kind kind, enum handle_place place, uint32_t index)
{
    return (uint32_t)place << 30 | (uint32_t)kind << 26 | index;
}

static inline uint32_t datatype_handle(enum handle_place place, uint32_t index)
{
    return make_handle(KIND_DATATYPE, place, index);
}

#define BUILTIN_INDEX(handle) ((handle)&0xffU)
#define DIRECT_INDEX(handle) ((handle)&0x3ffffffU)
#define INDIRECT_BLOCK(handle) (DIRECT_INDEX(handle) / MAX_BLOCK_OBJECTS)
#define INDIRECT_INDEX(handle) (DIRECT_INDEX(handle) % MAX_BLOCK_OBJECTS)

#define HANDLE_WORLD 0x44000000
#define HANDLE_SELF 0x44000001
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
/* The same before 4.0, which brought large counts. */
struct mpich_narrow_contents {
    int32_t combiner, int_count, aint_count, type_count;
};
enum { CONTENTS_ALIGNMENT = 16 };

/* What every kind of object is allocated from. Where the rest of its fields are is in pool.c. */
struct mpich_allocator {
    uint64_t free_list;
    int32_t is_initialised;
    uint64_t block_table;
    int32_t block_count;
    unsigned char rest[28];
};
_Static_assert(sizeof(struct mpich_allocator) == 56, "up to the last field that is read");

/* Communicators. Their own fields move between versions, and are in comm_tables.c. */
enum { INTRACOMM = 0, INTERCOMM = 1, SIZE_WHILE_BUILT = -1 };

/* These bits of a context mark a node's part of a communicator, and an intercommunicator's side. */
enum { CONTEXT_INTERNAL_BITS = 0xe, CONTEXT_PREFIX_SHIFT = 4 };

/* A process, as the table of its job and its rank there. Table 0 is MPI_COMM_WORLD's. */
struct mpich_process {
    int32_t table, index;
};

/* The _INTRA forms are within table 0. */
enum rank_map_mode {
    MAP_DIRECT,
    MAP_DIRECT_INTRA,
    MAP_OFFSET,
    MAP_OFFSET_INTRA,
    MAP_STRIDE,
    MAP_STRIDE_INTRA,
    MAP_BLOCKS,
    MAP_BLOCKS_INTRA,
    MAP_LIST,
    MAP_LIST_INTRA,
    MAP_MIXED_LIST,
    MAP_NONE
};

/* Before 5.0. */
struct mpich_rank_map {
    int32_t mode, table, size;
    int32_t offset, stride, block;
    uint64_t list_owner, list;
};

/* The ch3 device's connection to a process, and the start of a table of pointers to them. */
struct mpich_connection {
    uint32_t handle;
    int32_t references, state;
    uint64_t job;
    int32_t rank_in_job;
};
struct mpich_connection_table {
    uint32_t handle;
    int32_t references, size, padding;
};

/* From 5.0. A process is one number, with the table in its upper half. */
struct mpich_group {
    uint32_t handle;
    int32_t references, size, rank;
    uint8_t has_list;
    union {
        uint64_t list, offset;
    };
    uint64_t stride;
};

struct mpich_attribute {
    uint32_t handle;
    int32_t references;
    uint64_t key, next;
    int32_t value_type;
    uint64_t guard, value;
};

struct mpich_keyval {
    uint32_t handle;
    int32_t references, object_kind, was_freed;
    uint64_t extra_state;
    /* Each is called through a proxy for the language that it is written in. */
    struct {
        uint64_t other_state[3], function, proxy;
    } copy, delete;
};
_Static_assert(offsetof(struct mpich_keyval, delete.function) == 88, "as in MPICH");

enum { TOPOLOGY_GRAPH = 1, TOPOLOGY_CARTESIAN = 2, TOPOLOGY_DIST_GRAPH = 3 };
/* The same in a library for the standard ABI. */
enum { ABI_CARTESIAN = 211, ABI_GRAPH = 212, ABI_DIST_GRAPH = 213 };

struct mpich_topology {
    int32_t kind;
    union {
        struct {
            int32_t nodes, edge_count;
            uint64_t index;
        } graph;
        struct {
            int32_t nodes, ndims;
            uint64_t dims, periods, coords;
        } cartesian;
        struct {
            int32_t indegree;
            uint64_t sources, source_weights;
            int32_t outdegree;
            uint64_t destinations, destination_weights;
            int32_t is_weighted;
        } dist_graph;
    };
};

#endif
