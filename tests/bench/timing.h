/* Times a task beside its baseline, in turns, so that both see the same machine. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

/* Does `count` operations. */
typedef void task(int count);

struct comparison {
    /* Medians, in seconds for one operation. */
    double ours, baseline;
};

double seconds_now(void);
struct comparison compare(task *ours, task *baseline, int count);

/* `goal` is the highest ratio that is wanted, or 0 for none. */
void print_comparison(const char *what, struct comparison result, double goal);

#endif
