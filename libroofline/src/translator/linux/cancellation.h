/*
 * Holds back glibc's signal of cancellation until the thread can be unwound, as it must be for its
 * destructors to run. That is at a fault point, in a system call, or out of the cache. Until then
 * a timer repeats the signal.
 */
#ifndef ROOFLINE_LINUX_CANCELLATION_H
#define ROOFLINE_LINUX_CANCELLATION_H

#include "translator/context.h"

enum { SIGNAL_OF_CANCELLATION = 32 };

/* In the handler. If true, `info` is as pthread_cancel() would have sent it. */
bool cancellation_may_proceed(struct context *context, bool is_at_fault_point, siginfo_t *info,
                              const void *machine_state);

/* Stops the timer. True if there was one, and so the signal is still owed to the thread. */
bool cancellation_take(struct context *context);

/*
 * Out of the cache, before a region. glibc sets its handler in the process's first
 * pthread_cancel(), and one that came from a native thread during a region would go unwrapped.
 */
void cancellation_prepare(void);

/* Sends the signal to the calling thread. */
void cancellation_raise(void);

#endif
