/* Where MPICH keeps the objects of one kind, and which of them a handle stands for. */
#ifndef MPIDBG_MPICH_POOL_H
#define MPIDBG_MPICH_POOL_H

#include "layout.h"
#include "memory.h"

enum { MAX_DIRECT_OBJECTS = 1 << 20 };

struct mpich_pool {
    enum handle_kind kind;
    mpid_address_t allocator;
    mpid_address_t builtins;
    mpid_address_t direct;
    uint32_t direct_count;
    /* Of the pointers to the blocks of indirect objects. */
    mpid_address_t block_table;
    uint32_t block_count;
    uint32_t block_objects;
    /* From one object to the next. */
    uint32_t stride;
    bool is_before_4;
};

/* An allocator, in any of its layouts. It knows nothing of the builtins. */
struct allocator {
    bool is_initialised;
    int64_t allocated;
    /* May be 0. */
    mpid_address_t direct;
    struct mpich_pool pool;
};

/* Decoding and reading fail for bytes that are no allocator of that kind. */
bool allocator_decode(const void *bytes, enum handle_kind kind, struct allocator *out);
bool allocator_read(struct memory *memory, mpid_address_t address, enum handle_kind kind,
                    struct allocator *out);

/* The direct objects that it has taken in. */
int64_t allocator_direct_count(const struct allocator *allocator);

enum lookup { LIVE, NULL_HANDLE, NO_SUCH_PLACE, UNREADABLE, NOT_LIVE, INTERNAL, DAMAGED };

/* LIVE if there is a place for such an object. The caller knows which builtins there are. */
enum lookup pool_locate(struct memory *memory, const struct mpich_pool *pool, uint32_t handle,
                        mpid_address_t *address);

/* The places for direct and indirect objects, in use or not, and the handle of each. */
uint32_t pool_capacity(const struct mpich_pool *pool);
uint32_t pool_handle(const struct mpich_pool *pool, uint32_t nth);

/* Sets the sentence, and returns its error code. */
int not_an_object(enum handle_kind kind, langHandle handle, const char *why);

/* Sets the sentence for a lookup's result, and returns its error code. */
int explain_lookup(enum handle_kind kind, enum lookup result, langHandle handle);

#endif
