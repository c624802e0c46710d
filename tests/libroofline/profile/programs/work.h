/* Work whose flops, or whose time, a test knows beforehand. */
#ifndef TESTS_WORK_H
#define TESTS_WORK_H

#include <time.h>

enum { WORK_LENGTH = 1000 };

/* Defines name(rounds), which does 2 * WORK_LENGTH flops in each round. */
#define DEFINE_WORK(name)                                                                          \
    void name(long rounds);                                                                        \
    __attribute__((noinline)) void name(long rounds)                                               \
    {                                                                                              \
        double values[WORK_LENGTH] = {0};                                                          \
        for (long round = 0; round < rounds; round++) {                                            \
            for (int i = 0; i < WORK_LENGTH; i++)                                                  \
                values[i] = values[i] * 0.5 + 1;                                                   \
            __asm__ volatile("" : : "r"(values), "r"(name) : "memory");                            \
        }                                                                                          \
    }

static inline long clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline long cpu_ms(void)
{
    return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

/*
 * Calls `work` until the thread has used so much more processor time. A thread that reads its own
 * clock is preempted there, and so misses the kernel's ticks: it is read as seldom as can be.
 */
static inline void work_for(void (*work)(long), long milliseconds)
{
    for (long end = cpu_ms() + milliseconds, left; (left = end - cpu_ms()) > 0;) {
        for (long wall_end = clock_ms(CLOCK_MONOTONIC) + left;
             clock_ms(CLOCK_MONOTONIC) < wall_end;)
            work(500);
    }
}

#endif
