/*
 * What the translator keeps for a thread. Copies reach it with no register.
 *
 * Contexts are never freed, and their counters never go back. One that a thread has left serves
 * the next, so the contexts together hold all that the process has run.
 */
#ifndef ROOFLINE_TRANSLATOR_CONTEXT_H
#define ROOFLINE_TRANSLATOR_CONTEXT_H

#include "translator/client.h"
#include "translator/detach.h"
#include "translator/dispatch.h"
#include "translator/linux/lock.h"
#include "translator/linux/space.h"
#include "translator/machine.h"

#include <sys/types.h>

enum { MAX_CALLBACKS = 128, CARD_COUNT = 256, CLIENTS_STORAGE_BYTES = 88 * 1024 };

/* The program's call to a runtime. */
struct runtime_call {
    /* The stack pointer with which it was made, or 0 if that is not known. */
    uintptr_t stack;
    /* The runtime's enum role. */
    uint8_t role;
};

/* A runtime's call to the program's own function. */
struct callback {
    uintptr_t function, stack, return_address;
    struct runtime_call runtime;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): members are grouped by who uses them
struct context {
    struct machine_context machine;
    /* Of an indirect branch. Copies use this, and `runtime`. */
    uintptr_t target;
    struct runtime_call runtime;

    /* MODE_PROGRAM or MODE_INSTRUMENTED. */
    enum mode program_mode;
    struct callback callbacks[MAX_CALLBACKS];
    size_t callback_count;
    /* The thread has a pointer to the context, and will release it. */
    bool is_held;
    /* The exit that last led to the dispatcher, or NULL. */
    const struct exit_record *volatile last_exit;
    /* The dispatcher is making the program's system call, which is `syscall`. */
    volatile bool is_in_syscall;
    struct syscall syscall;
    /* One more than the id of the timer that repeats a signal of cancellation, or 0. */
    atomic_int cancellation_timer;

    /* Other threads read the rest. */
    atomic_ulong syscalls_begun;
    _Atomic pid_t thread_id;
    /* In the cache, or out of it only to run our own code. */
    atomic_bool is_inside;
    /* The thread stays in the cache while it has a region open, and all do while any has a group.
     */
    atomic_uint open_regions, open_groups;
    /* The thread that started this one or called it to its team, or that thread's own leader. */
    struct context *_Atomic leader;
    atomic_bool is_openmp_worker, is_born_in_runtime;
    /* The runtime for which the thread last started another, which reads this. */
    _Atomic enum role runtime_of_child;
    /* How many groups had been opened when the thread got the context. */
    atomic_ulong groups_before;
    /* The stack pointer at a signal whose handler runs natively, or 0. */
    _Atomic uintptr_t handler_stack;
    /* That handler has been taken to have jumped out. */
    atomic_bool is_lost;
    atomic_int pu;
    /* The processor time that the thread had used when it entered a group's time, or 0. */
    atomic_ullong native_ns;
    /* How many threads have ended in the cache, and their processor time. */
    atomic_long ended_threads;
    atomic_ullong ended_threads_ns;
    atomic_ullong detach_count;
    struct detach last_detach;

    struct lock collecting;
    struct space space;
    size_t index;
    struct context *older;
    /* counters.h describes these. */
    alignas(64) uint8_t cards[CARD_COUNT];
    alignas(64) uint8_t storage[CLIENTS_STORAGE_BYTES];
};

_Static_assert(offsetof(struct context, storage) <= UINT16_MAX, "a card's offset has 16 bits");

/* The head of the list of all, a forked child's parent's included. Indexes count down to 0. */
struct context *context_newest(void);

/* Gives one to the calling thread, which has none. `parent` may be NULL. NULL without memory. */
struct context *context_claim(const struct context *parent);

/* Readies the calling thread to enter the cache. False, with a detach noted, if it can't. */
bool context_enter(struct context *context, bool is_newborn);

/* Notes that the thread runs the original code from now on. Frees a context that isn't held. */
void context_leave(struct context *context);

/* Notes that some of the thread's work has gone uncounted. */
void context_note_detach(struct context *context, enum detach_cause cause, uintptr_t address);

/* Both of those. */
void context_detach(struct context *context, enum detach_cause cause, uintptr_t address);

/* Leaves, as the last thing that the thread does. */
void context_end_thread(struct context *context);

/* Notes a detach for each other thread that a signal has taken out of the cache for good. */
void contexts_notice_lost(void);

/* The processor time of the context's thread, less what is known to have been native. */
uint64_t context_cached_ns(const struct context *context);

void context_note_processor(struct context *context);

/* In a forked child. */
void contexts_forget(void);
bool context_is_parents(const struct context *context);

/*
 * While a thread has a group open, every thread that can be is kept in the cache, newborn ones too.
 * Returns the group's number, which counts up from 1.
 */
unsigned long context_open_group(struct context *context);
void context_close_group(struct context *context);
bool any_group_is_open(void);

/* The same for good, with no group. */
void contexts_follow_program(void);
bool program_is_followed(void);

static inline bool all_threads_are_wanted(void)
{
    return any_group_is_open() || program_is_followed();
}

static inline bool context_is_wanted(const struct context *context)
{
    return context->open_regions > 0 || all_threads_are_wanted();
}

#endif
