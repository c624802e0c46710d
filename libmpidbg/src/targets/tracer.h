/*
 * Holds every thread of a process still, with no signal sent and none lost.
 *
 * The tracing is done by a thread of our own. Only the thread that attached may detach, and only
 * its exit lets go of a tracee that never stopped. It never calls wait(), so the exit status of a
 * target that is the caller's child stays the caller's.
 */
#ifndef MPIDBG_TRACER_H
#define MPIDBG_TRACER_H

#include "threads.h"

#include <sys/types.h>

struct tracer;

/* Returns an error code. On failure the process runs on. */
int tracer_stop_process(pid_t pid, struct tracer **result);

/* The stopped threads. They last as long as the tracer. */
const struct threads *tracer_threads(const struct tracer *tracer);

/* Lets the process go on, and frees the tracer. NULL is fine. */
void tracer_release(struct tracer *tracer);

#endif
