/* Measures a plan in rounds, so that a busy spell takes a little from every roof and all from none.
 */
#ifndef ROOFLINE_BENCH_SURVEY_H
#define ROOFLINE_BENCH_SURVEY_H

#include "score.h"

struct task_scores {
    /* One for each kernel. None for a task that repeats another, or whose data couldn't be placed.
     */
    struct score *scores;
    size_t count;
};

struct survey {
    const struct plan *plan;
    /* One for each task. */
    struct task_scores *tasks;
    /* Of the time, for which the threads had their processors. */
    double running_share;
};

struct effort {
    /* It goes on for this long, and for at least so many rounds. */
    double seconds;
    unsigned rounds;
};

struct survey survey_run(const struct machine *machine, const struct plan *plan,
                         const struct kernel_set *set, struct effort effort);
bool survey_was_busy(const struct survey *survey);
void survey_free(struct survey *survey);

#endif
