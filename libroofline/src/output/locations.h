/* The machine's locations at one level of hwloc's topology, and the reduction of samples to them.
 */
#ifndef ROOFLINE_LOCATIONS_H
#define ROOFLINE_LOCATIONS_H

#include "regions/thread_sample.h"

#include <roofline/sampling.h>

struct location_total {
    char name[24];
    uint64_t nanoseconds;
    struct work work;
    int threads;
    bool partial;
};

struct locations {
    int count;
    struct location_total *totals;
    /* By the operating system's number for a PU; -1 where the topology has no such PU. */
    int *location_of_pu;
    int pu_limit;
    /* For the metadata. Either may be NULL. */
    char *cpu_model;
    char *process_cpuset;
};

bool locations_open(struct locations *locations, enum roofline_location level,
                    struct reason *why_not);
void locations_close(struct locations *locations);

/* A total for every location, valid until the next call. */
const struct location_total *locations_reduce(struct locations *locations,
                                              const struct thread_sample *samples, int count);

#endif
