/*
 * The memory that copies run from, and the data that describes them. Both grow as they are needed.
 * The code is one file, mapped twice: to run, and to write.
 *
 * Nothing is ever freed or moved, as a thread may sleep in any part of the cache for any time.
 */
#ifndef ROOFLINE_TRANSLATOR_CACHE_H
#define ROOFLINE_TRANSLATOR_CACHE_H

#include "diagnostic.h"
#include "translator/detach.h"
#include "translator/translation.h"

bool cache_open(struct reason *why_not);

/* In a forked child, which must not write to what its parent runs. It may then open another. */
void cache_abandon(void);

/* True in a process that did not open the cache, and doesn't share its opener's memory. */
bool cache_is_inherited(void);

/* The same, but also for a child that shares the memory. It takes a system call. */
bool cache_is_anothers(void);

/* Runs `task` alone, with signals blocked, on a stack that has room. All writing is done in one. */
void cache_locked(void (*task)(void *), void *argument);

/* Where the next fragment of code will run. */
uintptr_t cache_next(size_t alignment);

/* A thread that is seen in the fragment is taken to be in `owner`, which may be NULL. */
bool cache_commit(uintptr_t address, const void *code, size_t length,
                  const struct translation *owner);

/* Where the code that runs at `address` can be written. */
void *cache_writable(uintptr_t address);

/* Zeroed data, and a copy of some. NULL if there is no room. */
void *cache_allocate(size_t size);
void *cache_allocate_aligned(size_t size, size_t alignment);
void *cache_keep(const void *data, size_t size);

/* Counts memory that is kept elsewhere against the cache's size. False if there is no room. */
bool cache_charge(size_t size);

/* Notes that the system has refused memory. Returns false. */
bool cache_lacks_memory(void);

/* Why there was no room, if there was none since the last call. Else `otherwise`. */
enum detach_cause cache_shortage(enum detach_cause otherwise);

/* These need no lock, and are safe in a signal handler. */
bool cache_holds(uintptr_t address);
const struct translation *cache_owner_of(uintptr_t address);

#endif
