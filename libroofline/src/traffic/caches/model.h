/*
 * One thread's L1 and L2, and its way to an L3 that others may share.
 *
 * Only one slice of the sets is simulated, and each of its lines stands for 64. Where the misses
 * crowd into a few slices, as they do at a stride of a power of two, all slices are simulated.
 */
#ifndef ROOFLINE_TRAFFIC_MODEL_H
#define ROOFLINE_TRAFFIC_MODEL_H

#include "lru.h"

#include <stdatomic.h>

/* An odd one, as programs keep their hottest lines at round addresses. */
enum { SAMPLED_SLICE = 37 };

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_NON_TEMPORAL };

/* Where an instruction's traffic is added up: for itself, and for its site. */
struct account {
    struct traffic own;
    struct traffic *site;
    /* Its accesses that got past the filter. */
    uint64_t uses;
};

/* The part of an L3 that the processes of a job share. Zeroed memory is an empty cache. */
struct shared_l3 {
    atomic_bool lock;
    /* Running counts of lines, by which a warm-up is judged. */
    atomic_ullong requests, fills;
    uint32_t sampled_slice[];
};

struct l3 {
    struct shared_l3 *shared;
    /* Room for every slice, which only this process's threads share. */
    uint32_t *other_slices;
};

enum model_scope {
    SCOPE_SLICE,
    /* The other slices have an L1 too, whose misses only the guard against aliasing sees. */
    SCOPE_PROBE,
    SCOPE_ALL,
};

struct l3_request {
    struct account *account;
    uint32_t tag;
    uint8_t slice, kind;
};

enum { MAX_L3_REQUESTS = 256 };

struct model {
    /* The caller may change these two between batches. Bytes are charged `weight` times. */
    struct l3 l3;
    uint64_t weight;
    enum model_scope scope;

    struct lru_shape shapes[LEVEL_COUNT];
    uint32_t *slices[LEVEL_L3];
    uint32_t salt;
    /* They wait for the end of the batch, so that the L3 is locked once and briefly. */
    struct l3_request requests[MAX_L3_REQUESTS];
    size_t request_count;

    /* The guard's, for this batch. */
    size_t accesses, misses;
    uint32_t l1_misses[SLICE_COUNT];
    /* How many more batches the scope lasts. */
    unsigned batches_left;
};

size_t model_bytes(const struct geometry *geometry);
size_t shared_l3_bytes(const struct geometry *geometry);
size_t other_slices_bytes(const struct geometry *geometry);

/* In model_bytes() of zeroed memory. Processes that share an L3 need different salts. */
struct model *model_init(void *memory, const struct geometry *geometry, uint32_t salt);

/* False if an access of up to a line at this address can't touch the sampled slice. */
static inline bool is_near_sampled_slice(uint64_t address)
{
    uint64_t first = SAMPLED_SLICE * LINE_BYTES - (LINE_BYTES - 1);
    return (address - first) % ((uint64_t)SLICE_COUNT * LINE_BYTES) < 2 * LINE_BYTES - 1;
}

/* With NULL for `account`, it only warms the caches. */
void model_access(struct model *model, uint64_t address, uint64_t size, enum access_kind kind,
                  struct account *account);

/* After up to a few thousand accesses. It completes their traffic, and chooses the next scope. */
void model_end_batch(struct model *model, size_t accesses);

/* Has the guard look at the next batches, as other code is about to run. */
void model_probe_soon(struct model *model);

#endif
