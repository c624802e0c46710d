/*
 * When to record. The threads that share an L3 keep one schedule, as the model of that L3 is true
 * only if all of them feed it at once. They measure the run's start whole, and then go round: they
 * rest, warm the caches, and measure for as long as they warmed.
 *
 * Periodic bursts would miss most of a program's short phases. So code that needs to be measured
 * can trigger a burst in between, as far as a budget allows.
 */
#ifndef ROOFLINE_TRAFFIC_BURSTS_H
#define ROOFLINE_TRAFFIC_BURSTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zeroed memory is the start of a run. Whichever thread first finds a phase done ends it. */
struct schedule {
    atomic_uint phases_done;
    atomic_bool is_triggered;
    atomic_ullong next_periodic_ns;
    /* By then the bursts so far will have kept to the budget. */
    atomic_ullong paid_off_ns;
    /* The last burst cost far more than most, as it does where the model drops its filter. */
    atomic_bool was_costly;
    atomic_ullong accesses_to_measure;
};

/* An L3's traffic so far and its size, in lines of the sampled slice. */
struct l3_progress {
    uint64_t requests, fills, capacity;
};

/* One thread's part. It starts zeroed. */
struct burst {
    const struct schedule *schedule;
    unsigned phases_done;
    bool is_triggered;
    uint64_t accesses_in_phase, accesses_at_new_code;
    struct l3_progress l3_at_phase_start;
    /* Since the thread last rested. */
    uint64_t accesses, cost_ns;
    bool has_rested;
};

enum activity { ACTIVITY_REST, ACTIVITY_WARM, ACTIVITY_MEASURE };

/* Notes a batch that took `recording_ns` to record, and then `draining_ns` to simulate. */
void burst_add(struct burst *burst, uint64_t accesses, uint64_t recording_ns, uint64_t draining_ns);

/* Code that had not been measured has turned out hot. More may follow, so the measuring goes on. */
static inline void burst_note_new_code(struct burst *burst)
{
    burst->accesses_at_new_code = burst->accesses_in_phase;
}

/* The start is 0. A rest has the number of the burst that follows it. */
static inline unsigned burst_number(const struct burst *burst)
{
    return (burst->phases_done + 2) / 3;
}

/* What the thread is to do from now on. */
enum activity burst_next(struct burst *burst, struct schedule *schedule, struct l3_progress l3,
                         uint64_t now_ns);

/* Ends a rest, unless the budget is spent. Most of that is kept for code that is new. */
bool burst_trigger(struct schedule *schedule, bool is_for_new_code, uint64_t now_ns);

#endif
