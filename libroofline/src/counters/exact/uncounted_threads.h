/*
 * Notices threads that ran without being counted. A thread can't be made to enter the cache, but
 * its processor time shows: as the part of the process's that counted threads don't account for.
 */
#ifndef ROOFLINE_EXACT_UNCOUNTED_THREADS_H
#define ROOFLINE_EXACT_UNCOUNTED_THREADS_H

#include <stdbool.h>
#include <stdint.h>

struct processor_times {
    uint64_t process_ns;
    uint64_t counted_ns;
    long counted_exits;
    long threads;
};

struct processor_times uncounted_threads_watch(void);
bool uncounted_threads_have_run(const struct processor_times *start);

#endif
