/* Where a thread's time went: running totals, or the difference between two readings of them. */
#ifndef ROOFLINE_THREAD_TIME_H
#define ROOFLINE_THREAD_TIME_H

#include "text.h"

#include <stdint.h>

/* The first three are the values of a profile's `within` column. */
enum activity {
    ACTIVITY_COMPUTE,
    ACTIVITY_MPI,
    ACTIVITY_OPENMP,
    /* Computing natively, in a thread that should have been counted. */
    ACTIVITY_UNCOUNTED,
    ACTIVITY_OVERHEAD,
    ACTIVITY_COUNT,
};

struct thread_time {
    /* From the kernel's accounts. cpu_ns includes kernel_ns. */
    int64_t elapsed_ns, cpu_ns, kernel_ns, run_queue_ns, page_faults;
    /* From samples, each of which stands for the time since the one before. */
    int64_t samples;
    int64_t sampled_user_ns[ACTIVITY_COUNT];
    int64_t sampled_kernel_ns[ACTIVITY_COUNT];
};

/* Adds `time` to `sum` if `sign` is 1, and subtracts it if that is -1. */
void thread_time_add(struct thread_time *sum, const struct thread_time *time, int sign);

/* Adds the `time` object of docs/roofline-files.md. */
void thread_time_write(const struct thread_time *time, struct text *json);

#endif
