/*
 * Memory straight from the kernel. malloc is not safe in a signal handler, and a thread's first
 * call of it may reserve 64 MB of the program's address space for an arena.
 */
#ifndef ROOFLINE_PAGES_H
#define ROOFLINE_PAGES_H

#include <stddef.h>
#include <sys/mman.h>

/* Zeroed, and freed with munmap. NULL on failure. */
static inline void *pages_allocate(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

#endif
