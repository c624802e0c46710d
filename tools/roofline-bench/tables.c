#include "tables.h"

#include "program.h"

#include <math.h>
#include <string.h>

#define ROOF_NAME(name) #name,
static const char *const roof_names[ROOF_COUNT] = {EACH_ROOF(ROOF_NAME)};

static const struct task_scores *scores_of(const struct survey *survey, const struct task *task)
{
    return &survey->tasks[task->original];
}

/* A kernel has flops or bytes, never both. */
static double height(const struct score *score)
{
    struct work rate = score_rate(score);
    return rate.flops + rate.bytes;
}

static const struct score *best_for(const struct task_scores *task, enum roof roof)
{
    const struct score *best = NULL;
    for (size_t i = 0; i < task->count; i++) {
        const struct score *score = &task->scores[i];
        if (score->kernel->roofs & ROOF_BIT(roof) && (!best || height(score) > height(best)))
            best = score;
    }
    return best;
}

static void print_row(const struct task *task, const struct score *score, struct work rate,
                      const char *type, FILE *stream)
{
    fprintf(stream, "%12s %10u %12s %10.3f %10.3f %10.3f %10.6f %10s\n", task->location,
            task->threads, task->memory, rate.instructions / score_gigahertz(score), rate.bytes,
            rate.flops, task->source == FROM_REGISTERS ? INFINITY : 0.0, type);
}

void print_roofs(const struct survey *survey, FILE *stream)
{
    fprintf(stream, "%12s %10s %12s %10s %10s %10s %10s %10s\n", "location", "n_threads", "memory",
            "throughput", "GByte/s", "GFlop/s", "Flops/Byte", "type");
    const struct plan *plan = survey->plan;
    for (const struct task *task = plan->tasks; task < plan->tasks + plan->count; task++) {
        /* The width of an access matters only in L1, as whole lines move beyond it. */
        enum roof end = strncmp(task->memory, "L1", 2) == 0 ? ROOF_COUNT : ROOF_LOAD_SCALAR;
        for (enum roof roof = 0; roof < end; roof++) {
            const struct score *best = best_for(scores_of(survey, task), roof);
            if (best)
                print_row(task, best, score_rate(best), roof_names[roof], stream);
            /* Scalar code changes no clock, so its mean shows how much of the cores others took. */
            if (best && roof == ROOF_MUL_SCALAR)
                print_row(task, best, score_mean_rate(best), "MUL_SCALAR_MEAN", stream);
        }
    }
    if (survey_was_busy(survey))
        fprintf(stream, "# busy machine: threads had their processors for %.0f%% of the time\n",
                100 * survey->running_share);
}

static void print_task_header(FILE *stream)
{
    fprintf(stream, "%12s %10s %12s %12s", "location", "n_threads", "memory", "bytes");
}

static void print_task(const struct task *task, FILE *stream)
{
    size_t bytes = 0;
    for (unsigned i = 0; i < task->seat_count; i++)
        bytes += task->seats[i].size;
    fprintf(stream, "%12s %10u %12s %12zu", task->location, task->threads, task->memory, bytes);
}

void print_kernels(const struct survey *survey, FILE *stream)
{
    print_task_header(stream);
    fprintf(stream, " %6s %10s %10s %s\n", "GHz", "GByte/s", "GFlop/s", "kernel");
    for (size_t task = 0; task < survey->plan->count; task++) {
        for (size_t i = 0; i < survey->tasks[task].count; i++) {
            const struct score *score = &survey->tasks[task].scores[i];
            struct work rate = score_rate(score);
            print_task(score->task, stream);
            fprintf(stream, " %6.3f %10.3f %10.3f %s\n", score_gigahertz(score), rate.bytes,
                    rate.flops, score->kernel->name);
        }
    }
}

static void print_list(hwloc_const_bitmap_t set, FILE *stream)
{
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, set);
    fprintf(stream, " %10s", hwloc_bitmap_iszero(set) ? "-" : (char *)allocated(list));
    free(list);
}

static void print_places(const struct task *task, FILE *stream)
{
    hwloc_bitmap_t nodes = allocated(hwloc_bitmap_alloc()), pus = allocated(hwloc_bitmap_alloc());
    for (const struct seat *seat = task->seats; seat < task->seats + task->seat_count; seat++) {
        hwloc_bitmap_set(pus, seat->pu->os_index);
        if (task->source == FROM_MEMORY)
            hwloc_bitmap_set(nodes, seat->resource->logical_index);
    }
    print_list(nodes, stream);
    print_list(pus, stream);
    hwloc_bitmap_free(nodes);
    hwloc_bitmap_free(pus);
}

void print_plan(const struct plan *plan, FILE *stream)
{
    print_task_header(stream);
    fprintf(stream, " %10s %10s\n", "nodes", "processors");
    for (const struct task *task = plan->tasks; task < plan->tasks + plan->count; task++) {
        print_task(task, stream);
        print_places(task, stream);
        fputc('\n', stream);
    }
}
