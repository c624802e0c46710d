#include "region.h"

#include "errors.h"
#include "forced_region.h"
#include "openmp.h"
#include "team_region.h"

#define MISMATCH "; call start and stop from one scope and thread"

static void take_callers_numbers(struct region *region, long flops, long bytes)
{
    region->own.work.flops = flops < 0 ? 0 : (uint64_t)flops;
    region->own.work.bytes = bytes < 0 ? 0 : (uint64_t)bytes;
    region->bad_numbers = flops < 0 || bytes < 0;
    if (region->bad_numbers)
        ERROR_REPORT_ONCE("start was given a negative count (flops %ld, bytes %ld); it is left "
                          "out, and the rows are PARTIAL",
                          flops, bytes);
}

static bool start_forced(struct region *region, const struct thread *thread)
{
    if (thread->backend->begin_all_threads)
        return forced_all_threads_start(region, thread);
    return forced_team_start(region, thread);
}

region_id region_start(bool force_parallel, long flops, long bytes)
{
    run_number run = run_current();
    if (run == NO_RUN) {
        run_report_absent("start");
        return 0;
    }
    struct thread *thread = thread_for_run(run);
    struct region *region = thread_push_region(thread);
    if (!region) {
        ERROR_REPORT_ONCE("out of memory: a region is not sampled");
        return 0;
    }
    region->kind = REGION_ALONE;
    region->run = run;
    region->openmp_level = openmp_level();
    region->bad_numbers = false;
    if (thread->backend->takes_callers_numbers)
        take_callers_numbers(region, flops, bytes);

    if (region->openmp_level == 0 && force_parallel && start_forced(region, thread))
        return region->id;
    if (region->openmp_level > 0 && run_uses_barriers() && openmp_team_size() > 1)
        team_region_start(region, thread);
    thread_sample_begin(&region->own, thread);
    return region->id;
}

static struct region *find_open_region(struct thread *thread, region_id id)
{
    for (size_t depth = thread->open_count; depth > 0; depth--) {
        struct region *region = &thread->open[depth - 1];
        if (id != 0 && id != region->id)
            continue;
        if (depth < thread->open_count)
            ERROR_REPORT_ONCE("a region was stopped before one that started inside it" MISMATCH);
        return region;
    }
    if (run_current() == NO_RUN)
        run_report_absent("stop");
    else
        ERROR_REPORT_ONCE("stop was given no region that is open in this thread" MISMATCH);
    struct region *innermost = thread->open_count ? &thread->open[thread->open_count - 1] : NULL;
    /* The rest of the team is closing a region, and this thread has its part of it. */
    if (innermost && innermost->kind == REGION_TEAM && innermost->openmp_level == openmp_level())
        return innermost;
    return NULL;
}

static bool can_stop(const struct region *region, const struct thread *thread, bool with_team)
{
    if (region->openmp_level != openmp_level() || (region->kind == REGION_TEAM) != with_team) {
        ERROR_REPORT_ONCE(
            "a region crossed the edge of a parallel region, and gets no rows" MISMATCH);
        return false;
    }
    if (region->run != thread->run) {
        ERROR_REPORT_ONCE("a region was open across fini or fork, and gets no rows");
        return false;
    }
    return true;
}

static void stop_alone(struct region *region, struct thread *thread, const char *info)
{
    thread_sample_end(&region->own, thread, info);
    region->own.partial |= region->bad_numbers;
    thread_write_region(thread, region, &region->own, 1, info);
}

void region_stop(region_id id, const char *info)
{
    struct thread *thread = thread_current();
    struct region *found = find_open_region(thread, id);
    bool with_team = run_uses_barriers() && team_region_stop_is_expected();
    struct region *region = found && can_stop(found, thread, with_team) ? found : NULL;
    if (with_team)
        team_region_stop(region, thread, info);
    else if (region && region->all_threads)
        forced_all_threads_stop(region, thread, info);
    else if (region && region->team)
        forced_team_stop(region, thread, info);
    else if (region)
        stop_alone(region, thread, info);
    if (found)
        thread_remove_region(thread, found);
}
