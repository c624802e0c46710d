/* A sampled thread's record, and readings of the kernel's accounts of that thread. */
#ifndef ROOFLINE_SAMPLED_THREAD_H
#define ROOFLINE_SAMPLED_THREAD_H

#include "thread_time.h"
#include "ticker.h"

#include <stdatomic.h>
#include <sys/types.h>

/* The kernel's accounts of a thread at one moment. */
struct usage {
    int64_t read_ns, cpu_ns, kernel_ns, page_faults;
};

struct sampled_thread {
    struct sampled_thread *older;
    size_t number;
    pid_t id;
    clockid_t clock;
    atomic_bool has_ended;
    bool is_ticking, is_mpis, is_silenced;
    struct ticker ticker;
    void *signal_stack;
    enum activity activity;
    struct usage at_start, at_tick, at_reading;
    int64_t run_queue_at_start, run_queue_ns, off_cpu_at_run_queue;
    /* Readings leave these out. */
    int64_t translators_page_faults;
    /* The handler keeps the sampled members, and the rest are set when the thread ends. */
    struct thread_time time;
};

/* Once, before any of the rest. `on_end` is given the record of a thread that ends. */
bool sampled_threads_open(void (*on_end)(void *thread));

/* The calling thread's record, or NULL. Safe in a signal handler. */
struct sampled_thread *sampled_thread_current(void);
void sampled_thread_set_current(struct sampled_thread *thread);

/*
 * These two read the calling thread's accounts. In the first, the processor time is that of the
 * kernel's last tick, or of the thread's last switch.
 */
struct usage usage_at_last_tick(const struct sampled_thread *thread);
struct usage usage_now(const struct sampled_thread *thread);

/* True if the calling thread has read its accounts so recently that it must have run ever since. */
bool sampled_thread_has_just_read(const struct sampled_thread *thread);

/* A thread's totals so far. Its own reading is fresher and cheaper than another thread's. */
void sampled_thread_read(struct sampled_thread *thread, struct thread_time *time);

/* Takes the last reading, in the thread itself. */
void sampled_thread_end(struct sampled_thread *thread);

#endif
