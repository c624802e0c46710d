/* Not libc's mutex, which profilers and sanitizers wrap. A new thread locks before they know it. */
#ifndef ROOFLINE_LINUX_LOCK_H
#define ROOFLINE_LINUX_LOCK_H

#include "translator/linux/kernel.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>

enum { LOCK_FREE, LOCK_TAKEN, LOCK_AWAITED };

struct lock {
    atomic_int state;
};

static inline void lock_take(struct lock *lock)
{
    if (atomic_compare_exchange_strong(&lock->state, &(int){LOCK_FREE}, LOCK_TAKEN))
        return;
    while (atomic_exchange(&lock->state, LOCK_AWAITED) != LOCK_FREE)
        KERNEL(futex, (uintptr_t)&lock->state, FUTEX_WAIT_PRIVATE, LOCK_AWAITED);
}

/* False if it is still taken after a wait of `ns`, which must be under a second. */
static inline bool lock_take_within(struct lock *lock, long ns)
{
    const struct timespec wait = {.tv_nsec = ns};
    while (atomic_exchange(&lock->state, LOCK_AWAITED) != LOCK_FREE)
        if (KERNEL(futex, (uintptr_t)&lock->state, FUTEX_WAIT_PRIVATE, LOCK_AWAITED,
                   (uintptr_t)&wait) == -ETIMEDOUT)
            return false;
    return true;
}

static inline void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->state, LOCK_FREE) == LOCK_AWAITED)
        KERNEL(futex, (uintptr_t)&lock->state, FUTEX_WAKE_PRIVATE, 1);
}

#endif
