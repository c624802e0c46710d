#include "cache.h"

#include "arch.h"
#include "errors.h"
#include "forwarded.h"
#include "linux/code_file.h"
#include "linux/lock.h"
#include "linux/space.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MEGABYTES = 256, STACK_BYTES = 128 * 1024 };

struct fragment {
    uintptr_t start;
    const struct translation *owner;
};

static struct {
    struct code_file code;
    atomic_size_t code_used;
    struct space data;
    size_t data_used;
    /* In the order of their addresses. */
    struct space fragments;
    atomic_size_t fragment_count;
    /* What is left of ROOFLINE_CACHE_MB. */
    size_t room;
    bool is_short;
    enum detach_cause shortage;
    long opener;
    /* Reads as false in a forked child. NULL where the kernel can't arrange that. */
    const bool *is_opener;
} cache;

static struct lock lock;

/* Opening */

static size_t chosen_size(void)
{
    const char *text = setting_text(FORWARDED("ROOFLINE_CACHE_MB"));
    char *end = NULL;
    long megabytes = text ? strtol(text, &end, 10) : DEFAULT_MEGABYTES;
    if (text && (*end != '\0' || megabytes < 1 || megabytes > MAX_CACHE_MEGABYTES)) {
        error_report("ROOFLINE_CACHE_MB is \"%s\", not a whole number from 1 to %d; using %d", text,
                     MAX_CACHE_MEGABYTES, DEFAULT_MEGABYTES);
        megabytes = DEFAULT_MEGABYTES;
    }
    return (size_t)megabytes << 20;
}

bool cache_open(struct reason *why_not)
{
    if (cache.opener)
        return true;
    if ((!cache.data.start && !space_open(&cache.data, 1)) ||
        (!cache.fragments.start && !space_open(&cache.fragments, 1)))
        return FAIL(why_not, "no room for a code cache: out of memory");
    cache.room = code_file_allowed_size(chosen_size());
    if (!code_file_open(&cache.code, cache.room, why_not))
        return false;
    cache.is_opener = flag_cleared_by_fork();
    cache.opener = KERNEL(getpid, 0);
    return true;
}

void cache_abandon(void)
{
    /* The rest stays: a signal handler that forked may yet return to a copy. */
    if (cache.opener)
        code_file_stop_writing(&cache.code);
    memset(&cache, 0, sizeof cache);
    lock = (struct lock){0};
}

bool cache_is_inherited(void)
{
    return cache.is_opener ? !*cache.is_opener : cache_is_anothers();
}

bool cache_is_anothers(void)
{
    return KERNEL(getpid, 0) != cache.opener;
}

/* Room */

static bool run_short(enum detach_cause cause)
{
    cache.is_short = true;
    cache.shortage = cause;
    return false;
}

bool cache_lacks_memory(void)
{
    return run_short(DETACH_NO_MEMORY);
}

enum detach_cause cache_shortage(enum detach_cause otherwise)
{
    bool was_short = cache.is_short;
    cache.is_short = false;
    return was_short ? cache.shortage : otherwise;
}

bool cache_charge(size_t size)
{
    if (size > cache.room)
        return run_short(DETACH_CACHE_FULL);
    cache.room -= size;
    return true;
}

/* Writing */

void cache_locked(void (*task)(void *), void *argument)
{
    static alignas(16) uint8_t stack[STACK_BYTES];
    /* A copy of the task would need the lock for its own translation. */
    gate_leave();
    uint64_t signals = signals_block_all();
    lock_take(&lock);
    call_on_stack(task, argument, stack + sizeof stack);
    lock_release(&lock);
    signals_restore(signals);
}

uintptr_t cache_next(size_t alignment)
{
    return cache.code.runnable + cache.code_used + -cache.code_used % alignment;
}

void *cache_writable(uintptr_t address)
{
    return at_address(cache.code.writable + (address - cache.code.runnable));
}

bool cache_commit(uintptr_t address, const void *code, size_t length,
                  const struct translation *owner)
{
    size_t end = address - cache.code.runnable + length, count = cache.fragment_count;
    if (!cache_charge(end - cache.code_used + sizeof(struct fragment)))
        return false;
    if (!code_file_grow(&cache.code, end) ||
        !space_grow_resident(&cache.fragments, (count + 1) * sizeof(struct fragment)))
        return cache_lacks_memory();
    memcpy(cache_writable(address), code, length);
    ((struct fragment *)at_address(cache.fragments.start))[count] =
        (struct fragment){address, owner};
    atomic_store_explicit(&cache.fragment_count, count + 1, memory_order_release);
    atomic_store_explicit(&cache.code_used, end, memory_order_release);
    return true;
}

void *cache_allocate(size_t size)
{
    size += -size % sizeof(uintptr_t);
    if (!cache_charge(size))
        return NULL;
    if (!space_grow_resident(&cache.data, cache.data_used + size)) {
        cache_lacks_memory();
        return NULL;
    }
    cache.data_used += size;
    return at_address(cache.data.start + cache.data_used - size);
}

void *cache_allocate_aligned(size_t size, size_t alignment)
{
    return cache_allocate(-cache.data_used % alignment) ? cache_allocate(size) : NULL;
}

void *cache_keep(const void *data, size_t size)
{
    void *copy = cache_allocate(size);
    return copy ? memcpy(copy, data, size) : NULL;
}

/* Finding */

bool cache_holds(uintptr_t address)
{
    return address - cache.code.runnable < cache.code_used;
}

const struct translation *cache_owner_of(uintptr_t address)
{
    if (!cache_holds(address))
        return NULL;
    const struct fragment *fragments = at_address(cache.fragments.start);
    size_t low = 0, high = cache.fragment_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (fragments[middle].start <= address)
            low = middle;
        else
            high = middle;
    }
    return fragments[low].owner;
}
