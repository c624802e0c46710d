/*
 * System calls without libc. The cache's code may stop anywhere, inside malloc or the dynamic
 * linker too, so what runs then must not set errno, be a cancellation point or reach a preloaded
 * wrapper.
 */
#ifndef ROOFLINE_LINUX_KERNEL_H
#define ROOFLINE_LINUX_KERNEL_H

#include "translator/machine.h"
#include "translator/place.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

static inline uintptr_t page_of(uintptr_t address)
{
    return address - address % PAGE_BYTES;
}

/* A failure is a negative errno. */
#define KERNEL(name, ...) kernel_call(SYS_##name, (const uint64_t[6]){__VA_ARGS__})

/* Zeroed, and never freed. NULL without memory. */
static inline void *kernel_allocate(size_t size)
{
    long address =
        KERNEL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0);
    return address < 0 ? NULL : at_address(address);
}

/* 0 if there is no such clock. */
static inline uint64_t kernel_clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    KERNEL(clock_gettime, (uint64_t)clock, (uintptr_t)&time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* 0 if the thread has gone. */
static inline uint64_t thread_processor_ns(pid_t thread_id)
{
    /* The kernel's name for the clock: the id, inverted, above bits for "thread" and "exact". */
    return kernel_clock_ns((clockid_t)(~(unsigned)thread_id << 3 | 6));
}

/* Returns the mask to give to signals_restore(). */
static inline uint64_t signals_block_all(void)
{
    uint64_t all = UINT64_MAX, before = 0;
    KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&all, (uintptr_t)&before, sizeof all);
    return before;
}

static inline void signals_restore(uint64_t mask)
{
    KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&mask, 0, sizeof mask);
}

#endif
