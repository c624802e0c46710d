/* What the preload library's files share. */
#ifndef ROOFLINE_PRELOAD_H
#define ROOFLINE_PRELOAD_H

#include "next_symbol.h"
#include "profile/profiler.h"

#include <dlfcn.h>

/* NULL in a process that is left alone, and until the profiler has started. */
extern const struct profiler *_Atomic active_profiler;

/* Before the profiler starts, so that the handlers run after all of the program's. */
void watch_for_exit(void);

/* Once the profiler is active, for the stacks and handlers that are older. */
void keep_ticks_off_small_stacks(void);

/*
 * Defines next_NAME(), which gives the function that NAME stands in front of. It is looked up as
 * the library loads, because a signal handler or a child of vfork can't do that.
 */
#define DEFINE_NEXT(name)                                                                          \
    static __typeof__(name) *next_##name(void)                                                     \
    {                                                                                              \
        static void *_Atomic address;                                                              \
        if (!address)                                                                              \
            address = dlsym(RTLD_NEXT, #name);                                                     \
        return (__typeof__(name) *)address;                                                        \
    }                                                                                              \
    __attribute__((constructor(101))) static void look_up_##name(void)                             \
    {                                                                                              \
        next_##name();                                                                             \
    }

#endif
