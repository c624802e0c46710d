#include "all_threads.h"

#include "errors.h"
#include "translator/counters.h"
#include "uncounted_threads.h"

#include <stdlib.h>

/* What another thread may move between its own regions, as it waits or ends, and not be working. */
enum { IDLE_BYTES = 64 * 1024, IDLE_NS = 500 * 1000 };

struct reading {
    struct snapshot all;
    struct mix unclaimed;
    uint64_t teams_joined;
    /* 0 unless the thread is taken to be in the cache. */
    pid_t thread_id;
    uint64_t cached_ns, syscalls_begun;
    bool is_in_syscall;
};

struct all_threads {
    struct context *leader;
    unsigned long group;
    struct processor_times times;
    /* By the contexts' indexes. Those that are made later start from zero. */
    size_t count;
    struct reading at_start[];
};

static void read_context(struct context *context, const struct context *own,
                         struct reading *reading)
{
    if (context == own)
        snapshot_take_own(context, &reading->all);
    else
        snapshot_take(context, &reading->all);
    reading->unclaimed = totals_of(context)->unclaimed;
    reading->teams_joined = totals_of(context)->teams_joined;
    bool is_checked = context != own && context->is_inside && !program_is_followed();
    reading->thread_id = is_checked ? context->thread_id : 0;
    reading->cached_ns = is_checked ? context_cached_ns(context) : 0;
    reading->syscalls_begun = context->syscalls_begun;
    reading->is_in_syscall = context->is_in_syscall;
}

/* Starting */

struct all_threads *all_threads_open(struct context *leader)
{
    contexts_notice_lost();
    struct context *newest = context_newest();
    size_t count = newest->index + 1;
    struct all_threads *region = malloc(sizeof *region + count * sizeof *region->at_start);
    if (!region)
        return NULL;
    region->leader = leader;
    region->count = count;
    for (struct context *context = newest; context; context = translator_next_context(context))
        read_context(context, leader, &region->at_start[context->index]);
    region->group = context_open_group(leader);
    return region;
}

void all_threads_join(struct context *context, struct context *leader)
{
    if (context != leader) {
        counters_collect_own(context);
        context->leader = leader;
        context->is_openmp_worker = true;
    }
    totals_of(context)->teams_joined++;
    context_note_processor(context);
}

void all_threads_start(struct all_threads *region)
{
    region->times = uncounted_threads_watch();
}

/* Reading */

/* An older thread with regions of its own works for itself, whoever started it. */
static bool works_for_leader(const struct all_threads *region, struct context *context)
{
    return context->is_openmp_worker || context->groups_before >= region->group ||
           !totals_of(context)->has_regions;
}

static bool is_member(const struct all_threads *region, struct context *context)
{
    for (int i = 0; context && i <= MAX_LEADERS; i++, context = context->leader) {
        if (context == region->leader)
            return true;
        if (!works_for_leader(region, context))
            return false;
    }
    return false;
}

/*
 * Between regions no handler is wrapped, so one may take a thread out of the cache unseen. That
 * thread then uses the processor with nothing to show for it. So do a runtime's own threads as they
 * wait, but those never return to the program.
 */
static bool has_run_natively(const struct context *context, const struct reading *start,
                             const struct reading *now)
{
    if (now->thread_id == 0 || now->thread_id != start->thread_id ||
        now->teams_joined != start->teams_joined || now->syscalls_begun != start->syscalls_begun ||
        now->all.mix.instructions != start->all.mix.instructions ||
        now->cached_ns < start->cached_ns + IDLE_NS)
        return false;
    return now->is_in_syscall || !(context->is_openmp_worker || context->is_born_in_runtime);
}

enum part { PART_NONE, PART_COUNTED, PART_MISSED };

static enum part read_part(const struct all_threads *region, struct context *context,
                           struct thread_work *thread)
{
    static const struct reading zero;
    const struct reading *start =
        context->index < region->count ? &region->at_start[context->index] : &zero;
    struct reading now;
    read_context(context, region->leader, &now);
    *thread = (struct thread_work){.pu = context->pu, .thread_id = totals_of(context)->thread_id};
    if (has_run_natively(context, start, &now))
        return PART_MISSED;
    if (is_member(region, context)) {
        thread->partial = !snapshot_subtract(&now.all, &start->all, context);
        thread->mix = now.all.mix;
        thread->work = work_of(&thread->mix);
        bool has_joined = now.teams_joined != start->teams_joined;
        return has_joined || thread->partial || thread->work.flops || thread->work.bytes
                   ? PART_COUNTED
                   : PART_NONE;
    }
    mix_subtract(&now.unclaimed, &start->unclaimed);
    thread->mix = now.unclaimed;
    thread->work = work_of(&thread->mix);
    if (thread->work.flops == 0 && thread->work.bytes <= IDLE_BYTES)
        return PART_NONE;
    /* A pool that is in the cache anyway has worked for somebody, and only this region counts it.
     */
    return totals_of(context)->has_regions ? PART_MISSED : PART_COUNTED;
}

size_t all_threads_read(const struct all_threads *region, struct thread_work **threads)
{
    contexts_notice_lost();
    bool missed_thread = uncounted_threads_have_run(&region->times), has_detach = false;
    struct context *newest = context_newest();
    *threads = malloc((newest->index + 1) * sizeof **threads);
    size_t count = 0;
    for (struct context *context = newest; context && *threads;
         context = translator_next_context(context)) {
        enum part part = read_part(region, context, &(*threads)[count]);
        missed_thread |= part == PART_MISSED;
        has_detach |= (*threads)[count].partial;
        count += part == PART_COUNTED;
    }
    for (size_t i = 0; i < count; i++)
        (*threads)[i].partial |= missed_thread;
    /* A thread that has detached looks like an older one, and its own reason is the true one. */
    if (missed_thread && !has_detach)
        ERROR_REPORT_ONCE("work went uncounted, so rows are PARTIAL: a thread that is older than a "
                          "forced region, and not of its OpenMP team, ran during it; use OpenMP "
                          "builds of threaded libraries, or one thread, and let MPI make its "
                          "connections first");
    return count;
}

void all_threads_close(struct all_threads *region)
{
    context_close_group(region->leader);
    free(region);
}
