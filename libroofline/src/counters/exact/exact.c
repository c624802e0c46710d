/*
 * Counts by running a region from the translator's copies of its code. docs/roofline-exact.md says
 * how.
 *
 * Each call here steps out of the cache, does its work in the original code, and steps in again if
 * the thread is still to be counted.
 */
#include "all_threads.h"
#include "translator/entrance.h"
#include "translator/linux/cancellation.h"
#include "translator/linux/signals.h"
#include "translator/refresh.h"

#include <stdlib.h>

/* Threads */

static bool exact_open(struct reason *why_not)
{
    return translator_add_client(&exact_client)
               ? translator_open(why_not)
               : FAIL(why_not, "the translator has too many clients");
}

static void *exact_open_thread(struct reason *why_not)
{
    /* A thread that was born in the cache has a context already, and could lose it at any exit. */
    bool was_inside = translator_pause();
    /* A forked child opens its own cache here, since most only go on to exec. */
    if (!exact_open(why_not))
        return NULL;
    struct context *context = translator_context();
    if (!context)
        context = context_claim(NULL);
    if (!context) {
        reason_set(why_not, "out of memory");
        return NULL;
    }
    context->is_held = true;
    totals_of(context)->has_regions = true;
    totals_of(context)->thread_id = context->thread_id;
    if (was_inside)
        step_in(context);
    return context;
}

static void exact_close_thread(void *thread)
{
    struct context *context = thread;
    if (context_is_parents(context))
        return;
    step_out(context);
    bool was_inside = context->is_inside;
    context->is_held = false;
    if (was_inside)
        step_in(context);
    else
        context_leave(context);
}

/* One thread's regions */

static void prepare_region(void)
{
    refresh_code();
    cancellation_prepare();
}

static bool exact_begin(void *thread, struct counter_mark *mark)
{
    struct context *context = thread;
    step_out(context);
    if (context->open_regions == 0) {
        prepare_region();
        signals_wrap(SIGNALS_FAULTS);
    }
    snapshot_take_own(context, &mark->snapshot);
    context->open_regions++;
    step_in(context);
    return true;
}

static void close_region(struct context *context)
{
    if (--context->open_regions == 0)
        signals_unwrap(SIGNALS_FAULTS);
    step_in(context);
}

static bool exact_end(void *thread, const struct counter_mark *mark, struct work *work)
{
    struct context *context = thread;
    if (context_is_parents(context))
        return false;
    step_out(context);
    if (context->open_regions == 1)
        refresh_code();
    struct snapshot now;
    snapshot_take_own(context, &now);
    bool is_whole = snapshot_subtract(&now, &mark->snapshot, context);
    *work = work_of(&now.mix);
    close_region(context);
    return is_whole;
}

static void exact_mix_since(void *thread, const struct counter_mark *mark, struct mix *mix)
{
    *mix = totals_of(thread)->all;
    mix_subtract(mix, &mark->snapshot.mix);
}

static void exact_drop(void *thread)
{
    struct context *context = thread;
    if (context_is_parents(context))
        return;
    step_out(context);
    close_region(context);
}

/* Forced regions */

static void exact_join_all_threads(void *thread, void *leader)
{
    struct context *context = thread;
    step_out(context);
    all_threads_join(context, leader);
    step_in(context);
}

static struct all_threads *exact_begin_all_threads(void *thread, void (*call_team)(void *),
                                                   void *argument)
{
    struct context *context = thread;
    step_out(context);
    prepare_region();
    struct all_threads *region = all_threads_open(context);
    if (region)
        signals_wrap(SIGNALS_ALL);
    step_in(context);
    if (!region)
        return NULL;
    call_team(argument);
    step_out(context);
    all_threads_start(region);
    step_in(context);
    return region;
}

static size_t exact_end_all_threads(void *thread, struct all_threads *region,
                                    struct thread_work **threads)
{
    struct context *context = thread;
    if (context_is_parents(context)) {
        free(region);
        return 0;
    }
    step_out(context);
    refresh_code();
    size_t count = threads ? all_threads_read(region, threads) : 0;
    all_threads_close(region);
    signals_unwrap(SIGNALS_ALL);
    step_in(context);
    return count;
}

const struct counter_backend exact_counters = {
    .row_type = "EXACT",
    .open = exact_open,
    .open_thread = exact_open_thread,
    .begin = exact_begin,
    .end = exact_end,
    .mix_since = exact_mix_since,
    .drop = exact_drop,
    .close_thread = exact_close_thread,
    .counts_in_child = true,
    .begin_all_threads = exact_begin_all_threads,
    .join_all_threads = exact_join_all_threads,
    .end_all_threads = exact_end_all_threads,
};
