/* Samples where threads spend their time, for profiles and for marked regions. */
#ifndef ROOFLINE_SAMPLER_H
#define ROOFLINE_SAMPLER_H

#include "activity.h"
#include "ticker.h"

#include <sys/types.h>

/* A thread's record. It is never freed, but may serve another thread after its own has ended. */
struct sampled_thread;

/* Each open needs a close. `on_sample` may be NULL; it is called from a signal handler. */
void sampler_open(void (*on_sample)(const struct time_sample *));
void sampler_close(void);

/* The calling thread's record, or NULL without memory. The thread is sampled from the first call.
 */
struct sampled_thread *sampler_this_thread(void);

/* For a new thread of the MPI library's own. It gets no samples, and all its time is MPI's. */
void sampler_add_mpi_thread(void);

pid_t sampler_thread_id(const struct sampled_thread *thread);

/* A thread's totals so far. Its own reading is fresher and cheaper than another thread's. */
void sampler_read(struct sampled_thread *thread, struct thread_time *time);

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

/* Stands in for sigaction(TICK_SIGNAL): the program gets the signals that aren't ticks. */
void sampler_swap_programs_action(const struct sigaction *action, struct sigaction *old);
bool sampler_program_has_handler(void);

#endif
