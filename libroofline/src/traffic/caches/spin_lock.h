/* A lock that gives up, since its holder may be a stopped process, or the code that we interrupted.
 */
#ifndef ROOFLINE_TRAFFIC_SPIN_LOCK_H
#define ROOFLINE_TRAFFIC_SPIN_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

/* Some tens of microseconds, which is far longer than a running thread holds one. */
enum { SPIN_LOCK_TRIES = 50000 };

static inline bool spin_lock_try(atomic_bool *lock)
{
    for (int i = 0; i < SPIN_LOCK_TRIES; i++)
        if (!atomic_load_explicit(lock, memory_order_relaxed) &&
            !atomic_exchange_explicit(lock, true, memory_order_acquire))
            return true;
    return false;
}

static inline void spin_lock_release(atomic_bool *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
