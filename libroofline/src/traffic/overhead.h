/*
 * How much the simulation has delayed a region, so that the region's time can leave that out.
 *
 * The recording copies do the program's work too. What they add is their time, less what that work
 * takes in the plain copies. A long call shows that itself, and a short one has others like it.
 */
#ifndef ROOFLINE_TRAFFIC_OVERHEAD_H
#define ROOFLINE_TRAFFIC_OVERHEAD_H

#include <stdint.h>

/* What the simulation has cost a thread. All of it only grows. */
struct overhead {
    /* In the model. */
    uint64_t draining_ns;
    /* In the recording copies. */
    uint64_t recording_ns;
    uint64_t records;
    /* Exact counts: in those copies, and in the plain ones. */
    uint64_t recorded_accesses, plain_accesses;
};

/* Adds what has come since `before`. */
void overhead_add(struct overhead *sum, const struct overhead *now, const struct overhead *before);

/*
 * What the simulation has added to a call of a region, whose busiest thread had that overhead.
 * Calls are alike if their label is, which may be NULL, and their accesses nearly are. Only one
 * thread may call it at a time.
 */
uint64_t overhead_of_call(const struct overhead *overhead, const char *label, uint64_t elapsed_ns);

#endif
