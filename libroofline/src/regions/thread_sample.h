/* One thread's part in one region: where it started, how long it took and what it did. */
#ifndef ROOFLINE_THREAD_SAMPLE_H
#define ROOFLINE_THREAD_SAMPLE_H

#include "counters/counters.h"
#include "output/mix_columns.h"
#include "sampler/thread_time.h"

struct thread;

struct thread_sample {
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
    bool has_mix;
    uint64_t mix[MIX_COLUMN_COUNT];
    /* NULL where the thread's time is not sampled. */
    struct sampled_thread *sampled;
    /* The thread's totals at the start, and after the end what they have gained. */
    struct thread_time time;
    /* NULL where traffic is not simulated. The region that the sample is part of frees it. */
    struct traffic_sums *traffic;
    struct counter_mark mark;
};

/* Begin and end run in the sample's own thread, which is `thread`. */
void thread_sample_begin(struct thread_sample *sample, struct thread *thread);
void thread_sample_end(struct thread_sample *sample, struct thread *thread, const char *label);

void thread_sample_set_mix(struct thread_sample *sample, const struct mix *mix);

/* The parts of begin and end that sample time. Any thread may call the second. */
void thread_sample_begin_time(struct thread_sample *sample);
void thread_sample_end_time(struct thread_sample *sample);

/* Ends the sample's traffic, and takes the time that simulating it took out of elapsed_ns. */
void thread_sample_end_traffic(struct thread_sample *sample, const char *label);

#endif
