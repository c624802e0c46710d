#include "bursts.h"

#include "clock.h"

enum {
    MIN_WARM_ACCESSES = 4 << 20,
    MAX_WARM_ACCESSES = 32 << 20,
    /* The code that has triggered a burst may soon end. */
    MAX_TRIGGERED_WARM_ACCESSES = 8 << 20,
    /* For a thread's own caches, if it comes late to a burst. */
    OWN_WARM_ACCESSES = 256 << 10,
    /* Any more time than this for an access is the program's own, such as waiting. */
    MAX_RECORDING_NS = 4,
    /* The rest between two periodic bursts is about so many times what the first cost. */
    REST_FACTOR = 4,
    /* All rests come to at least so many times what all bursts cost, less CREDIT_NS. */
    BUDGET_FACTOR = 2,
};

#define WHOLE_START_NS (800 * NS_PER_MS)
#define CREDIT_NS NS_PER_SECOND
/* For data that stay in L3. Only a model without its filter is this slow. */
#define MAX_WARM_NS (400 * NS_PER_MS)
/* New code prolongs a burst only so far, as later code may need the credit. */
#define MAX_BURST_NS (300 * NS_PER_MS)
#define COSTLY_BURST_NS (500 * NS_PER_MS)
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
    uint64_t most = burst->is_triggered ? MAX_TRIGGERED_WARM_ACCESSES : MAX_WARM_ACCESSES;
    return accesses >= most || fills >= l3.capacity ||
           (burst->cost_ns >= MAX_WARM_NS && fills < l3.capacity / 16) ||
           requests * most < accesses * l3.capacity / 4;
}

/* The start is not charged to the budget. */
static uint64_t charged_ns(const struct burst *burst)
{
    return burst->cost_ns - (burst->phases_done == 0 ? WHOLE_START_NS : 0);
}

/* A time step may be longer than a burst, and each of its loops has to be seen once. */
static bool has_measured_enough(const struct burst *burst, const struct schedule *schedule)
{
    uint64_t accesses = burst->accesses_in_phase;
    /* Without the filter, far fewer accesses tell as much. */
    if (burst->phases_done > 0 && burst->cost_ns > COSTLY_BURST_NS &&
        accesses >= schedule->accesses_to_measure / 4)
        return true;
    if (burst->phases_done == 0 ? burst->cost_ns < WHOLE_START_NS
                                : accesses < schedule->accesses_to_measure)
        return false;
    return accesses - burst->accesses_at_new_code >= accesses / 4 ||
           charged_ns(burst) >= MAX_BURST_NS;
}

static void plan_rest(const struct burst *burst, struct schedule *schedule, uint64_t now_ns)
{
    bool is_start = burst->phases_done == 0;
    uint64_t cost_ns = charged_ns(burst);
    uint64_t paid_off_ns = schedule->paid_off_ns + cost_ns;
    schedule->paid_off_ns = (paid_off_ns > now_ns ? paid_off_ns : now_ns) + BUDGET_FACTOR * cost_ns;
    schedule->was_costly = cost_ns > COSTLY_BURST_NS;
    if (burst->is_triggered) {
        schedule->next_periodic_ns += cost_ns;
        return;
    }
    /* From half to one and a half times the mean, so as not to keep step with the program. */
    uint64_t mean_ns = REST_FACTOR * cost_ns + (is_start ? FIRST_REST_NS : 0);
    schedule->next_periodic_ns = now_ns + mean_ns / 2 + mean_ns * (now_ns % 101) / 100;
}

/* If it is, the schedule is told how long the next phase lasts. */
static bool phase_is_done(const struct burst *burst, struct schedule *schedule,
                          struct l3_progress l3, uint64_t now_ns)
{
    switch (activity_after(burst->phases_done)) {
    case ACTIVITY_REST:
        if (now_ns < schedule->next_periodic_ns)
            return false;
        schedule->is_triggered = false;
        return true;
    case ACTIVITY_WARM:
        if (!is_warm(burst, l3))
            return false;
        schedule->accesses_to_measure = burst->accesses_in_phase;
        return true;
    default:
        if (!has_measured_enough(burst, schedule))
            return false;
        plan_rest(burst, schedule, now_ns);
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
    burst->is_triggered = schedule->is_triggered;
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

bool burst_trigger(struct schedule *schedule, bool is_for_new_code, uint64_t now_ns)
{
    unsigned done = schedule->phases_done;
    uint64_t credit_ns = is_for_new_code ? CREDIT_NS : CREDIT_NS / 4;
    if (activity_after(done) != ACTIVITY_REST || (schedule->was_costly && !is_for_new_code) ||
        schedule->paid_off_ns > now_ns + BUDGET_FACTOR * credit_ns)
        return false;
    schedule->is_triggered = true;
    atomic_compare_exchange_strong(&schedule->phases_done, &done, done + 1);
    return true;
}
