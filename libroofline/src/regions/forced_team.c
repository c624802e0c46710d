#include "forced_region.h"

#include "clock.h"
#include "errors.h"
#include "openmp.h"
#include "threads_in_process.h"

#include <stdlib.h>

static void begin_in_thread(void *argument)
{
    struct region *region = argument;
    int number = openmp_thread_number();
    /* The runtime may give fewer threads than were asked for. */
    if (number == 0)
        region->team->size = openmp_team_size();
    thread_sample_begin(&region->team->samples[number], thread_for_run(region->run));
}

static void end_in_thread(void *argument)
{
    struct forced_team *team = argument;
    struct thread *thread = thread_current();
    for (int i = 0; i < team->size; i++) {
        struct thread_sample *sample = &team->samples[(openmp_thread_number() + i) % team->size];
        if (sample->thread_serial == thread->serial) {
            thread_sample_end(sample, thread, NULL);
            return;
        }
    }
}

bool forced_team_start(struct region *region, const struct thread *thread)
{
    if (!openmp_can_start_team())
        return false;
    int size = openmp_max_team_size();
    region->team = calloc(1, sizeof *region->team + (size_t)size * sizeof(struct thread_sample));
    if (!region->team) {
        ERROR_REPORT_ONCE("out of memory: a forced region covers one thread");
        return false;
    }
    region->kind = REGION_FORCED;
    openmp_parallel(begin_in_thread, region, size);
    if (!thread->backend->takes_callers_numbers)
        region->team->threads_at_start = process_thread_count();
    region->own.started_ns = monotonic_ns();
    return true;
}

static uint64_t even_part(uint64_t total, int part, int parts)
{
    return total / (uint64_t)parts + ((uint64_t)part < total % (uint64_t)parts);
}

static void spread_over_team(struct forced_team *team, struct work total)
{
    for (int i = 0; i < team->size; i++) {
        team->samples[i].work.flops = even_part(total.flops, i, team->size);
        team->samples[i].work.bytes = even_part(total.bytes, i, team->size);
    }
}

static void read_team_counters(struct forced_team *team)
{
    bool missed_thread = process_thread_count() > team->threads_at_start;
    openmp_parallel(end_in_thread, team, team->size);
    for (int i = 0; i < team->size; i++)
        missed_thread |= !team->samples[i].has_ended;
    if (!missed_thread)
        return;
    team->samples[0].partial = true;
    ERROR_REPORT_ONCE("a thread was started or replaced inside a forced region and not counted, so "
                      "its rows are PARTIAL; keep to one team of omp_get_max_threads() there");
}

void forced_team_stop(struct region *region, const struct thread *thread, const char *info)
{
    struct forced_team *team = region->team;
    uint64_t elapsed_ns = monotonic_ns() - region->own.started_ns;
    if (thread->backend->takes_callers_numbers)
        spread_over_team(team, region->own.work);
    else
        read_team_counters(team);
    for (int i = 0; i < team->size; i++) {
        if (!team->samples[i].has_ended)
            thread_sample_end_time(&team->samples[i]);
        team->samples[i].elapsed_ns = elapsed_ns;
        team->samples[i].partial |= region->bad_numbers;
    }
    thread_write_region(thread, region, team->samples, team->size, info);
}
