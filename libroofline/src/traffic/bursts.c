#include "bursts.h"

#include "clock.h"

enum {
    MIN_WARM_ACCESSES = 4 << 20,
    MAX_WARM_ACCESSES = 32 << 20,
    /* For a thread's own caches, if it comes late to a burst. */
    OWN_WARM_ACCESSES = 256 << 10,
    /* Any more time than this for an access is the program's own, such as waiting. */
    MAX_RECORDING_NS = 4,
    /* A rest is about so many times what the burst before it cost. */
    REST_FACTOR = 4,
};

#define WHOLE_START_NS (800 * NS_PER_MS)
/* For data that stay in L3. Only a model without its filter is this slow. */
#define MAX_WARM_NS (400 * NS_PER_MS)
#define MAX_BURST_NS (2 * NS_PER_SECOND)
#define FIRST_REST_NS (50 * NS_PER_MS)

/* In this order, after the start, which is measured. */
static enum activity activity_after(unsigned phases_done)
{
    static const enum activity round[] = {ACTIVITY_MEASURE, ACTIVITY_REST, ACTIVITY_WARM};
    return round[phases_done % 3];
}

void burst_add(struct burst *burst, uint64_t accesses, uint64_t recording_ns, uint64_t draining_ns)
{
    uint64_t most_ns = accesses * MAX_RECORDING_NS;
    burst->accesses_in_phase += accesses;
    burst->accesses += accesses;
    burst->cost_ns += draining_ns + (recording_ns < most_ns ? recording_ns : most_ns);
}

/* The lines of the last burst have left the L3, or hardly any would in the longest warm-up. */
static bool is_warm(const struct burst *burst, struct l3_progress l3)
{
    uint64_t accesses = burst->accesses_in_phase;
    uint64_t requests = l3.requests - burst->l3_at_phase_start.requests;
    uint64_t fills = l3.fills - burst->l3_at_phase_start.fills;
    if (accesses < MIN_WARM_ACCESSES)
        return false;
    return accesses >= MAX_WARM_ACCESSES || fills >= l3.capacity ||
           (burst->cost_ns >= MAX_WARM_NS && fills < l3.capacity / 16) ||
           requests * MAX_WARM_ACCESSES < accesses * l3.capacity / 4;
}

/* A time step may be longer than a burst, and each of its loops has to be seen once. */
static bool has_measured_enough(const struct burst *burst, const struct schedule *schedule)
{
    uint64_t accesses = burst->accesses_in_phase;
    if (burst->phases_done == 0 ? burst->cost_ns < WHOLE_START_NS
                                : accesses < schedule->accesses_to_measure)
        return false;
    return accesses - burst->accesses_at_new_code >= accesses / 4 || burst->cost_ns >= MAX_BURST_NS;
}

/* From half to one and a half times the mean, so as not to keep step with the program. */
static uint64_t rest_ns(const struct burst *burst, uint64_t now_ns)
{
    uint64_t mean_ns = REST_FACTOR * burst->cost_ns;
    if (burst->phases_done == 0)
        mean_ns = FIRST_REST_NS + REST_FACTOR * (burst->cost_ns - WHOLE_START_NS);
    return mean_ns / 2 + mean_ns * (now_ns % 101) / 100;
}

/* If it is, the schedule is told how long the next phase lasts. */
static bool phase_is_done(const struct burst *burst, struct schedule *schedule,
                          struct l3_progress l3, uint64_t now_ns)
{
    switch (activity_after(burst->phases_done)) {
    case ACTIVITY_REST:
        return now_ns >= schedule->rest_end_ns;
    case ACTIVITY_WARM:
        if (!is_warm(burst, l3))
            return false;
        schedule->accesses_to_measure = burst->accesses_in_phase;
        return true;
    default:
        if (!has_measured_enough(burst, schedule))
            return false;
        schedule->rest_end_ns = now_ns + rest_ns(burst, now_ns);
        return true;
    }
}

static void follow(struct burst *burst, const struct schedule *schedule, struct l3_progress l3)
{
    unsigned phases_done = schedule->phases_done;
    if (burst->schedule == schedule && burst->phases_done == phases_done)
        return;
    /* A thread may sleep through a rest, and must not pay for two bursts with the next one. */
    if (activity_after(phases_done) != ACTIVITY_MEASURE || phases_done != burst->phases_done + 1)
        burst->cost_ns = 0;
    burst->schedule = schedule;
    burst->phases_done = phases_done;
    burst->accesses_in_phase = burst->accesses_at_new_code = 0;
    burst->l3_at_phase_start = l3;
}

enum activity burst_next(struct burst *burst, struct schedule *schedule, struct l3_progress l3,
                         uint64_t now_ns)
{
    follow(burst, schedule, l3);
    unsigned done = burst->phases_done;
    if (phase_is_done(burst, schedule, l3, now_ns)) {
        atomic_compare_exchange_strong(&schedule->phases_done, &done, done + 1);
        follow(burst, schedule, l3);
    }
    enum activity activity = activity_after(burst->phases_done);
    if (activity == ACTIVITY_REST) {
        burst->accesses = 0;
        burst->has_rested = true;
    }
    bool is_stale = burst->has_rested && burst->accesses < OWN_WARM_ACCESSES;
    return activity == ACTIVITY_MEASURE && is_stale ? ACTIVITY_WARM : activity;
}
