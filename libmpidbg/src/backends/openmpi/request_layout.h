/* Open MPI's requests and ob1's queues, as versions 4.1 and 5.0 lay them out on x86-64. */
#ifndef MPIDBG_OPENMPI_REQUEST_LAYOUT_H
#define MPIDBG_OPENMPI_REQUEST_LAYOUT_H

#include "layout.h"

/* Lists are circular, through an item of their own. */
struct ompi_list_item {
    struct ompi_object object;
    uint64_t next, previous;
    int32_t is_free;
};

struct ompi_list {
    struct ompi_object object;
    struct ompi_list_item sentinel;
    uint64_t length;
};

struct ompi_free_list_item {
    struct ompi_list_item item;
    uint64_t registration, payload;
};

/* Each of its allocations is an item, followed by the objects. */
struct ompi_free_list {
    struct ompi_object object;
    uint8_t lifo[72];
    uint64_t object_count, objects_per_allocation, waiting, object_size, alignment;
    uint64_t payload_size, payload_alignment, class;
    uint8_t locks[104];
    struct ompi_list allocations;
};
_Static_assert(offsetof(struct ompi_free_list, allocations) == 256, "as in Open MPI");

enum {
    REQUEST_POINT_TO_POINT = 0,
    REQUEST_COLLECTIVE = 4,
    REQUEST_NULL = 5,
    REQUEST_TYPE_COUNT = 9
};
enum { REQUEST_INVALID, REQUEST_INACTIVE, REQUEST_ACTIVE, REQUEST_CANCELLED };
enum { REQUEST_COMPLETED = 1 };

/* The start of every request. */
struct ompi_request {
    struct ompi_free_list_item item;
    int32_t type;
    struct {
        /* A receive has MPI_ANY_SOURCE here until it is matched. */
        int32_t source, tag, error, is_cancelled;
        uint64_t size;
    } status;
    uint64_t completion;
    int32_t state;
    uint8_t is_persistent;
    int32_t fortran_handle;
    uint64_t callbacks[5];
    /* Or its window or file. */
    uint64_t comm;
};
_Static_assert(sizeof(struct ompi_request) == 160, "as in Open MPI");

/* What ob1's requests go on with. The kinds after a receive are probes. */
enum { OB1_SEND = 1, OB1_RECEIVE = 2, OB1_LAST_KIND = 6 };

struct ob1_request {
    int32_t is_complete, is_freed, kind;
    uint64_t comm;
};

/* It lies after a convertor, which grew in 5.0. */
enum { OB1_MATCH_OFFSET_4 = 472, OB1_MATCH_OFFSET_5 = 488 };

struct ob1_match {
    int32_t peer, tag;
    uint64_t process, sequence, send_buffer;
    int64_t send_size;
    uint64_t progress[2];
    int64_t receive_size;
};

/* In ob1's part of a communicator: its array of peers, followed by their number. */
enum { OB1_PEERS_OFFSET = 216, OB1_UNEXPECTED_OFFSET = 104 };

enum { OB1_EAGER = 65, OB1_RENDEZVOUS = 66, OB1_GET = 67, OB1_EAGER_HEADER_SIZE = 14 };

/* An unexpected message. */
struct ob1_fragment {
    struct ompi_free_list_item item;
    uint8_t protocol, flags;
    uint16_t context;
    int32_t source, tag;
    uint16_t sequence;
    /* Not of an eager message. */
    int64_t size;
};

/* In a fragment, after room for the longest header. */
enum { OB1_SEGMENTS_OFFSET_4 = 112, OB1_SEGMENTS_OFFSET_5 = 136 };

struct ob1_segments {
    uint64_t count, range, transport, first_address;
    int64_t first_size;
};

#endif
