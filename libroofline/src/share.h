/* One thread's part in one region: where it started, how long it took and what it did. */
#ifndef ROOFLINE_SHARE_H
#define ROOFLINE_SHARE_H

#include "counters/counters.h"

struct thread;

struct share {
    /* The operating system's number for the processing unit. */
    int pu;
    /* Some of the work is unknown. */
    bool partial;
    bool has_ended;
    uint64_t thread_serial;
    uint64_t started_ns;
    uint64_t elapsed_ns;
    /* Holds the caller's numbers until counters replace them. */
    struct work work;
    struct counter_mark mark;
};

/* Both run in the share's own thread, which is `thread`. */
void share_begin(struct share *share, struct thread *thread);
void share_end(struct share *share, struct thread *thread);

#endif
