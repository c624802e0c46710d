#include "survey.h"

#include "clock.h"
#include "program.h"
#include "progress.h"
#include "team.h"

#include <math.h>

/* With less of their processors than this, threads have had to share them. */
#define BUSY_SHARE 0.8

struct surveyor {
    const struct machine *machine;
    struct area *node_areas;
    struct survey survey;
    struct effort effort;
    uint64_t start_ns;
    /* Of the teams so far. */
    size_t runs, runs_per_round;
    double running_shares;
};

static bool has_its_data(const struct task *task, const struct area node_areas[])
{
    for (unsigned i = 0; i < task->seat_count && task->source == FROM_MEMORY; i++)
        if (!node_areas[task->seats[i].resource->logical_index].data)
            return false;
    return true;
}

static struct task_scores enter_kernels(const struct task *task, const struct kernel_set *set)
{
    struct task_scores entered = {0};
    for (; set; set = set->rival) {
        for (const struct kernel *kernel = set->kernels; kernel->name; kernel++) {
            if (!(kernel->sources & task->source))
                continue;
            entered.scores =
                allocated(realloc(entered.scores, (entered.count + 1) * sizeof *entered.scores));
            entered.scores[entered.count++] = score_new(task, kernel);
        }
    }
    return entered;
}

static void prepare(struct surveyor *surveyor, const struct kernel_set *set)
{
    const struct plan *plan = surveyor->survey.plan;
    for (hwloc_obj_t node = NULL; (node = next_node(surveyor->machine, node));) {
        size_t size = plan_bytes_in(plan, node);
        if (size > 0)
            surveyor->node_areas[node->logical_index] = area_in_node(surveyor->machine, node, size);
    }
    for (size_t i = 0; i < plan->count; i++) {
        const struct task *task = &plan->tasks[i];
        if (task->original == i && has_its_data(task, surveyor->node_areas)) {
            surveyor->survey.tasks[i] = enter_kernels(task, set);
            surveyor->runs_per_round++;
        }
    }
}

static double share_of_time_used(const struct surveyor *surveyor)
{
    return (double)(monotonic_ns() - surveyor->start_ns) / NS_PER_SECOND / surveyor->effort.seconds;
}

static double share_done(const struct surveyor *surveyor)
{
    size_t least_runs = surveyor->effort.rounds * surveyor->runs_per_round;
    return fmin(share_of_time_used(surveyor), (double)surveyor->runs / (double)least_runs);
}

/*
 * A cache gets a second turn at once: after streaming from memory, Zen 3's L3 takes some 15 ms to
 * come back to full speed, which makes its first kernels a quarter slower.
 */
static void run_task(struct surveyor *surveyor, struct task_scores *task)
{
    int turns = task->scores->task->source == FROM_CACHE ? 2 : 1;
    for (int turn = 0; turn < turns; turn++)
        surveyor->running_shares +=
            team_run(surveyor->machine, surveyor->node_areas, task->scores, task->count) / turns;
    surveyor->runs++;
}

static void run_rounds(struct surveyor *surveyor)
{
    struct progress progress = {0};
    for (size_t i = 0; share_done(surveyor) < 1; i = (i + 1) % surveyor->survey.plan->count) {
        struct task_scores *task = &surveyor->survey.tasks[i];
        if (task->count == 0)
            continue;
        run_task(surveyor, task);
        progress_show(&progress, share_done(surveyor));
    }
    progress_show(&progress, 1);
}

struct survey survey_run(const struct machine *machine, const struct plan *plan,
                         const struct kernel_set *set, struct effort effort)
{
    size_t nodes = (size_t)hwloc_get_nbobjs_by_type(machine->topology, HWLOC_OBJ_NUMANODE);
    struct surveyor surveyor = {
        .machine = machine,
        .node_areas = NEW_ARRAY(struct area, nodes),
        .survey = {.plan = plan, .tasks = NEW_ARRAY(struct task_scores, plan->count)},
        .effort = effort,
        .start_ns = monotonic_ns()};
    prepare(&surveyor, set);
    run_rounds(&surveyor);
    for (size_t i = 0; i < nodes; i++)
        area_free(&surveyor.node_areas[i]);
    free(surveyor.node_areas);

    surveyor.survey.running_share = surveyor.running_shares / (double)surveyor.runs;
    if (survey_was_busy(&surveyor.survey))
        SAY("the machine is busy: threads had their processors for %.0f%% of the time, so the "
            "roofs may be too low",
            100 * surveyor.survey.running_share);
    return surveyor.survey;
}

bool survey_was_busy(const struct survey *survey)
{
    return survey->running_share < BUSY_SHARE;
}

void survey_free(struct survey *survey)
{
    for (struct task_scores *task = survey->tasks; task < survey->tasks + survey->plan->count;
         task++) {
        for (size_t i = 0; i < task->count; i++)
            score_free(&task->scores[i]);
        free(task->scores);
    }
    free(survey->tasks);
}
