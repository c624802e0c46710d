/* Starts and stops regions. region.c does a lone thread's; forced_*.c and team_region.c do a
 * team's. */
#ifndef ROOFLINE_REGION_H
#define ROOFLINE_REGION_H

#include "run.h"
#include "thread_sample.h"

/* A number and not an address, so that a stale or foreign one can be told apart. Never 0. */
typedef uintptr_t region_id;

struct region {
    region_id id;
    enum region_kind kind;
    run_number run;
    int openmp_level;
    /* The caller gave a count that no region can have. */
    bool bad_numbers;
    /* The calling thread's sample. In a forced region it only keeps the time and the total. */
    struct thread_sample own;
    /* The samples of a forced region's threads. The region owns them. */
    struct forced_team *team;
    /* Set where the back end can count the whole process. */
    struct all_threads *all_threads;
    /* The regions that have stopped inside this one. */
    struct region_set inner;
};

/* Returns 0 if nothing is being sampled. */
region_id region_start(bool force_parallel, long flops, long bytes);

/* An `id` of 0 means the innermost region. */
void region_stop(region_id id, const char *info);

#endif
