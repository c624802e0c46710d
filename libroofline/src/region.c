#include "region.h"

#include "clock.h"
#include "errors.h"
#include "openmp.h"
#include "thread.h"

#include <stdlib.h>
#include <sys/stat.h>

#define MISMATCH "; call start and stop from one scope and thread"

static struct team *team_new(int size, int holders)
{
    struct team *team = calloc(1, sizeof *team + (size_t)size * sizeof *team->shares);
    if (!team) {
        ERROR_REPORT_ONCE("out of memory: a team's region is sampled thread by thread");
        return NULL;
    }
    team->holders = holders;
    team->size = size;
    return team;
}

/* Forced regions */

static void begin_forced_share(void *argument)
{
    struct region *region = argument;
    int number = openmp_thread_number();
    /* The runtime may give fewer threads than were asked for. */
    if (number == 0)
        region->team->size = openmp_team_size();
    share_begin(&region->team->shares[number], thread_for_run(region->run));
}

static void end_forced_share(void *argument)
{
    struct team *team = argument;
    struct thread *thread = thread_current();
    for (int i = 0; i < team->size; i++) {
        struct share *share = &team->shares[(openmp_thread_number() + i) % team->size];
        if (share->thread_serial == thread->serial) {
            share_end(share, thread);
            return;
        }
    }
}

static bool can_force_team(void)
{
    if (run_is_in_forked_child()) {
        ERROR_REPORT_ONCE("an OpenMP team does not survive fork, so forced regions in this child "
                          "cover one thread");
        return false;
    }
    return openmp_require_runtime();
}

/* The folder has a link for each thread. Only changes in this number mean anything. */
static long count_threads(void)
{
    struct stat status;
    return stat("/proc/self/task", &status) == 0 ? (long)status.st_nlink : 0;
}

static bool start_forced(struct region *region, const struct thread *thread)
{
    if (!can_force_team())
        return false;
    region->team = team_new(openmp_max_team_size(), 1);
    if (!region->team)
        return false;
    region->kind = REGION_FORCED;
    openmp_parallel(begin_forced_share, region, region->team->size);
    if (!thread->backend->takes_callers_numbers)
        region->team->threads_at_start = count_threads();
    region->own.started_ns = monotonic_ns();
    return true;
}

static uint64_t even_part(uint64_t total, int part, int parts)
{
    return total / (uint64_t)parts + ((uint64_t)part < total % (uint64_t)parts);
}

static void spread_over_team(struct team *team, struct work total)
{
    for (int i = 0; i < team->size; i++) {
        team->shares[i].work.flops = even_part(total.flops, i, team->size);
        team->shares[i].work.bytes = even_part(total.bytes, i, team->size);
    }
}

static void read_team_counters(struct team *team)
{
    bool missed_thread = count_threads() > team->threads_at_start;
    openmp_parallel(end_forced_share, team, team->size);
    for (int i = 0; i < team->size; i++)
        missed_thread |= !team->shares[i].has_ended;
    if (!missed_thread)
        return;
    team->shares[0].partial = true;
    ERROR_REPORT_ONCE("a thread was started or replaced inside a forced region and not counted, so "
                      "its rows are PARTIAL; keep to one team of omp_get_max_threads() there");
}

static void stop_forced(struct region *region, const struct thread *thread, const char *info)
{
    struct team *team = region->team;
    uint64_t elapsed_ns = monotonic_ns() - region->own.started_ns;
    if (thread->backend->takes_callers_numbers)
        spread_over_team(team, region->own.work);
    else
        read_team_counters(team);
    for (int i = 0; i < team->size; i++) {
        team->shares[i].elapsed_ns = elapsed_ns;
        team->shares[i].partial |= region->bad_numbers;
    }
    run_write(region->run, team->shares, team->size, info);
}

/* Regions inside a parallel region */

static void *make_shared_team(void)
{
    struct thread *thread = thread_current();
    struct team *team = team_new(openmp_team_size(), openmp_team_size());
    if (team)
        team->id = thread->open[thread->open_count - 1].id;
    return team;
}

static void join_team(struct region *region)
{
    region->team = openmp_make_once(make_shared_team);
    if (!region->team)
        return;
    region->kind = REGION_SHARED;
    /* One id for all, since programs often keep it in a shared variable. */
    region->id = region->team->id;
}

static void stop_shared(struct region *region, const char *info)
{
    int number = openmp_thread_number();
    region->team->shares[number] = region->own;
    openmp_barrier();
    if (number == 0)
        run_write(region->run, region->team->shares, region->team->size, info);
}

/* Start */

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
    if (region->openmp_level > 0 && run_uses_barriers())
        join_team(region);
    share_begin(&region->own, thread);
    return region->id;
}

/* Stop */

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
    /* The rest of the team is heading for the barrier, and must not be left there. */
    if (innermost && innermost->kind == REGION_SHARED && innermost->openmp_level == openmp_level())
        return innermost;
    return NULL;
}

static bool is_in_starting_scope(const struct region *region)
{
    if (region->openmp_level != openmp_level())
        return false;
    return region->kind != REGION_SHARED || region->team->size == openmp_team_size();
}

static void stop(struct region *region, struct thread *thread, const char *info)
{
    if (!is_in_starting_scope(region)) {
        ERROR_REPORT_ONCE(
            "a region crossed the edge of a parallel region, and gets no rows" MISMATCH);
        return;
    }
    if (region->run != thread->run) {
        ERROR_REPORT_ONCE("a region was open across fini or fork, and gets no rows");
        return;
    }
    if (region->kind == REGION_FORCED) {
        stop_forced(region, thread, info);
        return;
    }
    share_end(&region->own, thread);
    region->own.partial |= region->bad_numbers;
    if (region->kind == REGION_SHARED)
        stop_shared(region, info);
    else
        run_write(region->run, &region->own, 1, info);
}

void region_stop(region_id id, const char *info)
{
    struct thread *thread = thread_current();
    struct region *region = find_open_region(thread, id);
    if (!region)
        return;
    stop(region, thread, info);
    thread_remove_region(thread, region);
}
