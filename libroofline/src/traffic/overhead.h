/* How much the simulation has delayed a region, so that the region's time can leave that out. */
#ifndef ROOFLINE_TRAFFIC_OVERHEAD_H
#define ROOFLINE_TRAFFIC_OVERHEAD_H

#include <stdbool.h>
#include <stdint.h>

/* What the simulation has cost a thread. All of it only grows. */
struct overhead {
    /* In the model. */
    uint64_t draining_ns;
    /* In the recording copies, which do the program's work as well. */
    uint64_t recording_ns;
    uint64_t records;
    /* Exact counts: in those copies, and in the plain ones. */
    uint64_t recorded_accesses, plain_accesses;
};

/* Adds what has come since `before`. */
void overhead_add(struct overhead *sum, const struct overhead *now, const struct overhead *before);

/* One call of a region. Calls are alike if their busiest site is, and their accesses nearly are. */
struct region_call {
    uint32_t busiest_site;
    uint64_t accesses, elapsed_ns;
};

/* The caller has to keep the next two from running at once. */

/* For a call of which nothing was recorded. */
void overhead_note_plain_call(const struct region_call *call);

/* What the simulation has added to one thread's time in the call. */
uint64_t overhead_ns(const struct overhead *overhead, const struct region_call *call);

#endif
