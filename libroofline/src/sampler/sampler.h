/* Samples where threads spend their time, for profiles and for marked regions. */
#ifndef ROOFLINE_SAMPLER_H
#define ROOFLINE_SAMPLER_H

#include "sampled_thread.h"

/* Each open needs a close. */
void sampler_open(void);
void sampler_close(void);

/*
 * The calling thread's record, or NULL without memory. The thread is sampled from the first call.
 * A record is never freed, but may serve another thread after its own has ended.
 */
struct sampled_thread *sampler_this_thread(void);

/* For a new thread of the MPI library's own. It gets no samples, and all its time is MPI's. */
void sampler_add_mpi_thread(void);

struct thread_summary {
    /* 0 for the sum of the threads whose records have been reused. */
    pid_t id;
    bool is_live, is_mpis;
    /* On the monotonic clock. */
    uint64_t started_ns;
    struct thread_time time;
};

void sampler_visit_threads(void (*visit)(const struct thread_summary *, void *), void *argument);

/* The coarsest source that a thread has had to use. */
enum tick_source sampler_source(void);

#endif
