/* MPICH's requests in the ch4 device, as versions 4.0 to 5.0 lay them out on 64-bit machines. */
#ifndef MPIDBG_MPICH_REQUEST_LAYOUT_H
#define MPIDBG_MPICH_REQUEST_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* The start of a request, in every version and device. */
struct mpich_request {
    uint32_t handle;
    int32_t references, kind;
    /* The address of the number of operations that it still waits for. */
    uint64_t counter;
};

/* The later kinds are numbered differently from version to version. */
enum {
    REQUEST_SEND = 1,
    REQUEST_RECEIVE,
    PERSISTENT_SEND,
    PERSISTENT_RECEIVE,
    PERSISTENT_COLLECTIVE
};

/* The device's part of a persistent request. */
struct mpich_persistent {
    int32_t mode;
    uint64_t buffer;
    int64_t count;
    int32_t rank, tag, context;
    uint32_t datatype;
};

/* The device's part of an active message, as shared memory uses them. It ends the request. */
struct mpich_active_message {
    uint64_t extension, rendezvous_header, buffer;
    int64_t count;
    uint32_t datatype;
};

enum { ACTIVE_MESSAGE_TYPE = 1, EXTENSION_FLAGS_OFFSET = 232, MESSAGE_UNEXPECTED = 0x4 };

/* In a build with shared memory, the device's part comes after this. */
struct mpich_locality {
    int32_t is_local;
    /* A receive from any source is posted twice: to shared memory, and to the network. */
    uint64_t partner;
    int32_t type;
};

enum request_generation { BEFORE_4_3, VERSION_4_3, FROM_5_0, STANDARD_ABI };

/* Offsets in a request. The negative ones count from its end, which moves with the build. */
struct request_layout {
    enum request_generation generation;
    int collective_kind;
    int comm, device;
    /* Of the request that a persistent one has started. */
    int started;
    /* 0 in a build that leaves all messages to the network. */
    int active_message;
    int context, source, tag;
    /* Of a request, if the layout holds for only one. Else 0. */
    unsigned size;
};

/* The lowest bit of a context marks the messages of collectives. */
enum { COLLECTIVE_CONTEXT = 1 };

#endif
