#include "forced_region.h"

#include "clock.h"
#include "errors.h"
#include "openmp.h"
#include "traffic/traffic.h"

#include <stdlib.h>

struct call {
    run_number run;
    void *leader;
};

static void join(void *argument)
{
    const struct call *call = argument;
    struct thread *thread = thread_for_run(call->run);
    if (thread->counters && thread->backend->join_all_threads)
        thread->backend->join_all_threads(thread->counters, call->leader);
}

static void call_team(void *call)
{
    if (openmp_can_start_team())
        openmp_parallel(join, call, openmp_max_team_size());
    else
        join(call);
}

bool forced_all_threads_start(struct region *region, const struct thread *thread)
{
    if (!thread->counters)
        return false;
    struct call call = {region->run, thread->counters};
    region->all_threads = thread->backend->begin_all_threads(thread->counters, call_team, &call);
    if (!region->all_threads) {
        ERROR_REPORT_ONCE("out of memory: a forced region covers one thread");
        return false;
    }
    region->kind = REGION_FORCED;
    region->own.traffic = traffic_begin(true);
    region->own.started_ns = monotonic_ns();
    return true;
}

void forced_all_threads_stop(struct region *region, const struct thread *thread, const char *info)
{
    region->own.elapsed_ns = monotonic_ns() - region->own.started_ns;
    thread_sample_end_traffic(&region->own);
    struct thread_work *threads = NULL;
    size_t count =
        thread->backend->end_all_threads(thread->counters, region->all_threads, &threads);
    region->all_threads = NULL;
    struct thread_sample *samples = calloc(count + 1, sizeof *samples);
    for (size_t i = 0; samples && i < count; i++)
        samples[i] = (struct thread_sample){.pu = threads[i].pu,
                                            .partial = threads[i].partial,
                                            .started_ns = region->own.started_ns,
                                            .elapsed_ns = region->own.elapsed_ns,
                                            .work = threads[i].work};
    if (region->run == run_current() && (!samples || !threads))
        ERROR_REPORT_ONCE("out of memory: a region gets no rows");
    else
        thread_write_region(thread, region, samples, (int)count, info);
    free(samples);
    free(threads);
}
