#include "forced_region.h"

#include "clock.h"
#include "errors.h"
#include "openmp.h"
#include "sampler/sampled_thread.h"
#include "traffic/traffic.h"

#include <stdlib.h>

struct call {
    run_number run;
    void *leader;
    /* 0 where no team can be had. */
    int team_size;
    /* Holds the readings of time, where that is sampled. Otherwise it is NULL. */
    struct forced_team *team;
};

static void join(void *argument)
{
    const struct call *call = argument;
    struct thread *thread = thread_for_run(call->run);
    if (thread->counters && thread->backend->join_all_threads)
        thread->backend->join_all_threads(thread->counters, call->leader);
    if (call->team)
        thread_sample_begin_time(
            &call->team->samples[call->team_size ? openmp_thread_number() : 0]);
}

static void call_team(void *argument)
{
    struct call *call = argument;
    call->team_size = openmp_can_start_team() ? openmp_max_team_size() : 0;
    int size = call->team_size ? call->team_size : 1;
    if (run_samples_time())
        call->team = calloc(1, sizeof *call->team + (size_t)size * sizeof(struct thread_sample));
    if (call->team)
        call->team->size = size;
    if (call->team_size)
        openmp_parallel(join, call, call->team_size);
    else
        join(call);
}

bool forced_all_threads_start(struct region *region, const struct thread *thread)
{
    if (!thread->counters)
        return false;
    struct call call = {.run = region->run, .leader = thread->counters};
    region->all_threads = thread->backend->begin_all_threads(thread->counters, call_team, &call);
    if (!region->all_threads) {
        ERROR_REPORT_ONCE("out of memory: a forced region covers one thread");
        return false;
    }
    region->kind = REGION_FORCED;
    region->team = call.team;
    region->own.traffic = traffic_begin(true);
    region->own.started_ns = monotonic_ns();
    return true;
}

/* NULL for a thread that is not of the team. The search starts at the likeliest place. */
static const struct thread_sample *find_in_team(const struct forced_team *team, pid_t id,
                                                size_t likely)
{
    for (int i = 0; team && i < team->size; i++) {
        const struct thread_sample *member =
            &team->samples[(likely + (size_t)i) % (size_t)team->size];
        if (member->sampled && member->sampled->id == id)
            return member;
    }
    return NULL;
}

static int compare_thread_ids(const void *a, const void *b)
{
    const struct thread_work *first = a, *second = b;
    return (first->thread_id > second->thread_id) - (first->thread_id < second->thread_id);
}

static void take_samples(const struct region *region, struct thread_work *threads, size_t count,
                         struct thread_sample *samples)
{
    /* The older thread comes first, which puts a team in its own order at every stop. */
    qsort(threads, count, sizeof *threads, compare_thread_ids);
    for (size_t i = 0; i < count; i++) {
        const struct thread_sample *member = find_in_team(region->team, threads[i].thread_id, i);
        if (member)
            samples[i] = *member;
        samples[i].pu = threads[i].pu;
        samples[i].partial = threads[i].partial;
        samples[i].started_ns = region->own.started_ns;
        samples[i].elapsed_ns = region->own.elapsed_ns;
        samples[i].work = threads[i].work;
        thread_sample_set_mix(&samples[i], &threads[i].mix);
    }
}

void forced_all_threads_stop(struct region *region, const struct thread *thread, const char *info)
{
    region->own.elapsed_ns = monotonic_ns() - region->own.started_ns;
    thread_sample_end_traffic(&region->own, info);
    for (int i = 0; region->team && i < region->team->size; i++)
        thread_sample_end_time(&region->team->samples[i]);
    struct thread_work *threads = NULL;
    size_t count =
        thread->backend->end_all_threads(thread->counters, region->all_threads, &threads);
    region->all_threads = NULL;
    struct thread_sample *samples = calloc(count + 1, sizeof *samples);
    if (samples && threads)
        take_samples(region, threads, count, samples);
    if (region->run == run_current() && (!samples || !threads))
        ERROR_REPORT_ONCE("out of memory: a region gets no rows");
    else
        thread_write_region(thread, region, samples, (int)count, info);
    free(samples);
    free(threads);
}
