/* The best that a team has done with one kernel. Noise only slows, so the best is the truest. */
#ifndef ROOFLINE_BENCH_SCORE_H
#define ROOFLINE_BENCH_SCORE_H

#include "plan.h"
#include "trace.h"

struct score {
    const struct task *task;
    const struct kernel *kernel;
    /* Rates are in the kernel's instructions a nanosecond. This is the team's, in one slot. */
    double together;
    /* The team's rates in all slots. */
    double rate_sum;
    unsigned slot_count;
    /* For each seat. A resource's best rate stands at the first seat that works from it. */
    struct seat_score {
        unsigned first_sharer;
        double resource_rate, gigahertz;
    } * seats;
};

struct score score_new(const struct task *task, const struct kernel *kernel);
void score_free(struct score *score);

/* Takes in one run: a trace for each seat. */
void score_add(struct score *score, const struct trace traces[]);

/* In a nanosecond, which makes GFlop/s and GByte/s. */
struct work score_rate(const struct score *score);
struct work score_mean_rate(const struct score *score);

double score_gigahertz(const struct score *score);

#endif
