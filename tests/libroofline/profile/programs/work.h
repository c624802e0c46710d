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

static inline long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Calls `work` until the thread has used so much more processor time. */
static inline void work_for(void (*work)(long), long milliseconds)
{
    for (long end = cpu_ms() + milliseconds; cpu_ms() < end;)
        work(500);
}

#endif
