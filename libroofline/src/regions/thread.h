/* What the library keeps for each thread: its counters, and its stack of open regions. */
#ifndef ROOFLINE_THREAD_H
#define ROOFLINE_THREAD_H

#include "region.h"
#include "run.h"

struct thread {
    /* Unlike a pthread_t, never used again for another thread. */
    uint64_t serial;
    uint64_t regions_started;
    run_number run;
    /* These three are the run's. */
    bool is_exact, samples_time;
    const struct counter_backend *backend;
    /* NULL if this thread can't be counted. */
    void *counters;
    struct region *open;
    size_t open_count;
    size_t open_capacity;
};

/* The calling thread, with counters that belong to `run`. */
struct thread *thread_for_run(run_number run);

/* The calling thread as it is, which may be empty. */
struct thread *thread_current(void);

/* A new innermost region, with only its id set. NULL without memory. */
struct region *thread_push_region(struct thread *thread);

/* Writes the rows of one of the thread's regions. */
void thread_write_region(const struct thread *thread, struct region *region,
                         const struct thread_sample *samples, int count, const char *info);

/* Removes one of the thread's regions. */
void thread_remove_region(struct thread *thread, struct region *region);

/* Frees all that the calling thread holds, and returns how many regions were still open. */
size_t thread_release(void);

#endif
