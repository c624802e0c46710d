/*
 * Memory that grows in place, without reserving addresses: a reservation would count against
 * `ulimit -v`, and against the limit of mlockall(). Each space starts in a slot of its own, far
 * from where the kernel puts the program's mappings.
 */
#ifndef ROOFLINE_LINUX_SPACE_H
#define ROOFLINE_LINUX_SPACE_H

#include "translator/linux/kernel.h"

struct space {
    uintptr_t start;
    /* What is mapped so far. It is zeroed, and never freed. */
    size_t size;
};

/* Both make `size` bytes usable, and are false without memory. */
bool space_open(struct space *space, size_t size);
bool space_grow(struct space *space, size_t size);

/* As space_grow(), for memory that is filled from its start. */
bool space_grow_resident(struct space *space, size_t size);

/* Maps at the start of a free slot, or failing that anywhere. A failure is a negative errno. */
long space_map(size_t size, int protection, int flags, int fd);

/* The size to grow to when `needed` is more than there is. It saves most calls to the kernel. */
size_t space_next_size(size_t needed);

/* True here, and false in every forked child. NULL before Linux 4.14. */
const bool *flag_cleared_by_fork(void);

#endif
