/*
 * Wraps the program's signal handlers. A signal that it doesn't handle is left alone.
 *
 * The handler of a fault, or of a cancellation, is shown the program's own addresses and registers,
 * and runs in the cache. Any other runs natively, and is only watched for whether it returns.
 */
#ifndef ROOFLINE_LINUX_SIGNALS_H
#define ROOFLINE_LINUX_SIGNALS_H

#include <stdint.h>

/* SIGNALS_FAULTS are SIGSEGV, SIGBUS, SIGFPE, SIGILL and glibc's signal of cancellation. */
enum signal_scope { SIGNALS_FAULTS, SIGNALS_ALL, SIGNAL_SCOPE_COUNT };

/* These nest, across all threads. */
void signals_wrap(enum signal_scope scope);
void signals_unwrap(enum signal_scope scope);

/* In a forked child. */
void signals_abandon(void);

/* The program's rt_sigaction call, which sees and sets its own handlers and never ours. */
long signals_sigaction(const uint64_t arguments[6]);

#endif
