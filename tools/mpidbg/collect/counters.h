/*
 * Counts what a thread of another process does, with the processor's debug registers. The kernel
 * does the counting: nothing stops, nothing is written to the process, and all ends with ours.
 */
#ifndef MPIDBG_TOOL_COUNTERS_H
#define MPIDBG_TOOL_COUNTERS_H

#include "state/job.h"

#include <sys/types.h>

/* x86-64 has four debug registers for each thread. */
enum { MAX_COUNTERS = 4 };

/* It starts as {0}. */
struct counters {
    int fds[MAX_COUNTERS];
    int count;
};

/* Each returns false if the kernel refuses. */
bool count_executions(struct counters *counters, pid_t thread, mpid_address_t instruction);
bool count_writes(struct counters *counters, pid_t thread, mpid_address_t word);

/* Returns the first counter that isn't 0, or -1. */
int counters_first_hit(const struct counters *counters);
void counters_close(struct counters *counters);

/* What the scheduler has given a thread so far. */
struct schedule {
    char state;
    uint64_t run_ns, sleeps, preemptions;
};

struct schedule schedule_of(pid_t pid, pid_t thread);
enum activity activity_between(const struct schedule *before, const struct schedule *after);

#endif
