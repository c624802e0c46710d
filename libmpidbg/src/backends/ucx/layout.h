/* UCX's tag matching and its requests, as versions 1.13 to 1.22 lay them out on 64-bit machines. */
#ifndef MPIDBG_UCX_LAYOUT_H
#define MPIDBG_UCX_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* Singly linked. `tail` is the address of the last link, which in an empty queue is `head`. */
struct ucx_queue {
    uint64_t head, tail;
    uint32_t software_count, blocked_count;
};

/* Circular. */
struct ucx_list {
    uint64_t previous, next;
};

enum { UCX_BUCKETS = 1021 };

/* A part of each worker. */
struct ucx_tag_match {
    /* The posted receives: those with a wildcard, and a hash table of the others. */
    struct ucx_queue wildcard;
    uint64_t posted_buckets, sequence;
    uint32_t software_count;
    struct ucx_list unexpected;
    uint64_t unexpected_buckets;
};
_Static_assert(offsetof(struct ucx_tag_match, unexpected_buckets) == 64, "as in UCX");

/* An unexpected message. Its header follows, and starts with the tag. */
struct ucx_descriptor {
    struct ucx_list in_bucket, in_all;
    uint32_t length, payload_offset;
    uint16_t flags;
    uint64_t tag;
    /* The rest of the header, where the protocol has one. */
    union {
        uint64_t total_size;
        struct {
            uint64_t endpoint_id, request_id, address, size;
        } rendezvous;
    };
};

enum { UCX_EAGER = 0x2, UCX_EAGER_ONLY = 0x4, UCX_OFFLOAD = 0x10, UCX_RENDEZVOUS = 0x40 };

/* The start of a request. The MPI's own part follows its end. */
struct ucx_request {
    int32_t status;
    uint32_t flags;
    uint64_t id, user_data;
    /* Of a send. An endpoint starts with the address of its worker. */
    uint64_t endpoint;
};

enum {
    UCX_COMPLETED = 0x1,
    UCX_PROTOCOL_V2 = 0x4,
    UCX_TAG_SEND = 0x4000,
    UCX_TAG_RECEIVE = 0x20000,
    UCX_SEND_LENGTH_V1 = 48,
    UCX_SEND_LENGTH_V2 = 96,
};

/* The size of a request, and offsets in it. */
struct ucx_layout {
    unsigned size;
    unsigned link, worker, receive_tag, receive_length;
    unsigned send_tag;
    /* Where two versions have one size, this offset in a worker tells them apart. Else 0. */
    unsigned tag_match;
};

#endif
