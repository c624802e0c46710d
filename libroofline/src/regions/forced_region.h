/* Regions that sequential code starts and stops on behalf of the OpenMP team. */
#ifndef ROOFLINE_FORCED_REGION_H
#define ROOFLINE_FORCED_REGION_H

#include "thread.h"

/* The threads of a forced region's team, by their number in it. */
struct forced_team {
    int size;
    /* The threads of the whole process. It is 0 unless each thread counts for itself. */
    long threads_at_start;
    struct thread_sample samples[];
};

/* Each start returns false if the region can't be forced, which leaves the region as it was. */

/* For a back end that counts one thread at a time: each thread of the team takes a sample. */
bool forced_team_start(struct region *region, const struct thread *thread);
void forced_team_stop(struct region *region, const struct thread *thread, const char *info);

/* For a back end that can count all the threads of the process. */
bool forced_all_threads_start(struct region *region, const struct thread *thread);
void forced_all_threads_stop(struct region *region, const struct thread *thread, const char *info);

#endif
