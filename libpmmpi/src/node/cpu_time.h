/* How much CPU time a job and its node have used. */
#ifndef PMMPI_CPU_TIME_H
#define PMMPI_CPU_TIME_H

#include "log/metadata.h"

#include <sys/resource.h>

/* Of this process, and the children that it has waited for. A signal handler may call it. */
static inline int64_t own_cpu_us(void)
{
    int64_t total = 0;
    for (int children = 0; children < 2; children++) {
        struct rusage usage = {0};
        getrusage(children ? RUSAGE_CHILDREN : RUSAGE_SELF, &usage);
        total += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * INT64_C(1000000) +
                 usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    }
    return total;
}

int64_t cpu_ticks_to_us(uint64_t ticks);

/* The node's times since it started, with no job_us. */
struct cpu_times node_cpu_times(void);

/* The node's times since `start`, with the job's. */
struct cpu_times node_cpu_times_since(struct cpu_times start, int64_t job_us);

#endif
