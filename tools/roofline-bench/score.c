#include "score.h"

#include "program.h"

#include <math.h>

struct score score_new(const struct task *task, const struct kernel *kernel)
{
    struct score score = {
        .task = task, .kernel = kernel, .seats = NEW_ARRAY(struct seat_score, task->seat_count)};
    /* Whatever reaches memory shares the way there with the whole team. */
    if (task->source == FROM_MEMORY || kernel->bypasses_caches)
        return score;
    for (unsigned i = 0; i < task->seat_count; i++)
        while (task->seats[score.seats[i].first_sharer].resource != task->seats[i].resource)
            score.seats[i].first_sharer++;
    return score;
}

void score_free(struct score *score)
{
    free(score->seats);
}

/*
 * On a shared host all cores are seldom quiet in the same slot, so each core or cache keeps its own
 * best. That counts only while the whole team runs: a hypervisor may hide that two of them are one.
 */
static void add_slot(struct score *score, const struct trace traces[], unsigned slot, double sums[])
{
    unsigned count = score->task->seat_count;
    double together = 0;
    bool stalled = false;
    for (unsigned i = 0; i < count; i++) {
        sums[i] = 0;
        sums[score->seats[i].first_sharer] += traces[i].rate[slot];
        together += traces[i].rate[slot];
        stalled |= traces[i].stalled[slot];
    }
    score->together = fmax(score->together, together);
    score->rate_sum += together;
    score->slot_count++;
    for (unsigned i = 0; i < count && !stalled; i++)
        score->seats[i].resource_rate = fmax(score->seats[i].resource_rate, sums[i]);
}

void score_add(struct score *score, const struct trace traces[])
{
    double *sums = NEW_ARRAY(double, score->task->seat_count);
    for (unsigned slot = 0; slot < traces->slot_count; slot++)
        add_slot(score, traces, slot, sums);
    free(sums);
    for (unsigned i = 0; i < score->task->seat_count; i++)
        score->seats[i].gigahertz = fmax(score->seats[i].gigahertz, traces[i].gigahertz);
}

static struct work work_at(const struct score *score, double rate)
{
    const struct work *work = &score->kernel->work;
    return (struct work){rate, rate * work->flops / work->instructions,
                         rate * work->bytes / work->instructions};
}

struct work score_rate(const struct score *score)
{
    double apart = 0;
    for (unsigned i = 0; i < score->task->seat_count; i++)
        apart += score->seats[i].resource_rate;
    return work_at(score, fmax(score->together, apart));
}

struct work score_mean_rate(const struct score *score)
{
    return work_at(score, score->rate_sum / score->slot_count);
}

double score_gigahertz(const struct score *score)
{
    double sum = 0;
    for (unsigned i = 0; i < score->task->seat_count; i++)
        sum += score->seats[i].gigahertz;
    return sum / score->task->seat_count;
}
