/* The kernel's figures that tell a busy machine. Each is 0 where the kernel doesn't give it. */
#ifndef ROOFLINE_LOAD_H
#define ROOFLINE_LOAD_H

#include "clock.h"

#include <sys/time.h>
#include <sys/types.h>

/* How long a thread of this process has been ready to run, and waited for a processor. */
uint64_t thread_run_queue_ns(pid_t thread);

/* The same for all its live threads together. Unlike the others, not for a signal handler. */
uint64_t process_run_queue_ns(void);

/* The processor time of all processes since boot, with what a hypervisor gave to other guests. */
uint64_t machine_cpu_ns(void);

static inline uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

#endif
