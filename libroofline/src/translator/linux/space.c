#include "space.h"

#include "page_faults.h"

#include <link.h>
#include <stdatomic.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

enum { MIN_GROWTH_BYTES = 64 * 1024, MAX_SLOTS_TRIED = 64 };

/* No space is larger than the largest cache. */
#define SLOT_BYTES ((uintptr_t)MAX_CACHE_MEGABYTES << 20)

/* The kernel works down from the dynamic linker, and gets this far only in a job of terabytes. */
static uintptr_t next_slot(void)
{
    static atomic_size_t slots_used;
    uintptr_t top = _r_debug.r_brk - _r_debug.r_brk / 8;
    return top - top % SLOT_BYTES - slots_used++ * SLOT_BYTES;
}

long space_map(size_t size, int protection, int flags, int fd)
{
    for (int tried = 1;; tried++) {
        uintptr_t slot = next_slot();
        long start = KERNEL(mmap, slot, size, protection, flags, (uint64_t)fd, 0);
        if (start < 0 || (uintptr_t)start == slot || tried == MAX_SLOTS_TRIED)
            return start;
        KERNEL(munmap, start, size);
    }
}

size_t space_next_size(size_t needed)
{
    size_t size = needed + needed / 8;
    return size + -size % MIN_GROWTH_BYTES;
}

bool space_open(struct space *space, size_t size)
{
    size += -size % PAGE_BYTES;
    long start = space_map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (start >= 0)
        *space = (struct space){(uintptr_t)start, size};
    return start >= 0;
}

bool space_grow(struct space *space, size_t size)
{
    if (size <= space->size)
        return true;
    size = space_next_size(size);
    uintptr_t end = space->start + space->size;
    long added = KERNEL(mmap, end, size - space->size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0);
    if (added >= 0 && (uintptr_t)added != end)
        KERNEL(munmap, added, size - space->size);
    if ((uintptr_t)added != end)
        return false;
    space->size = size;
    return true;
}

bool space_grow_resident(struct space *space, size_t size)
{
    size_t old_size = space->size;
    if (size <= old_size)
        return true;
    if (!space_grow(space, size))
        return false;
    prefault(space->start + old_size, space->size - old_size, true);
    return true;
}

const bool *flag_cleared_by_fork(void)
{
    bool *flag = kernel_allocate(PAGE_BYTES);
    if (!flag || KERNEL(madvise, (uintptr_t)flag, PAGE_BYTES, MADV_WIPEONFORK) != 0)
        return NULL;
    *flag = true;
    return flag;
}
