#include "uncounted_threads.h"

#include "threads_in_process.h"
#include "translator/context.h"

/* A thread that only ends takes some time too, and so does an idle MPI progress thread. */
enum { ALLOWED_NS = 20 * 1000, ALLOWED_NS_PER_EXIT = 500 * 1000, ALLOWED_ONE_PART_IN = 1000 };

static void read_counted(struct processor_times *times)
{
    times->counted_ns = 0;
    times->counted_exits = 0;
    for (const struct context *context = context_newest(); context; context = context->older) {
        /* In this order, a thread that is ending is seen twice rather than missed. */
        if (context->is_inside && !context->is_lost)
            times->counted_ns += context_cached_ns(context);
        times->counted_ns += context->ended_threads_ns;
        times->counted_exits += context->ended_threads;
    }
}

/* The two functions below read the clocks in the order in which a delay between them can't raise a
 * false alarm. */

struct processor_times uncounted_threads_watch(void)
{
    struct processor_times times = {.threads = process_thread_count()};
    read_counted(&times);
    times.process_ns = kernel_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    return times;
}

bool uncounted_threads_have_run(const struct processor_times *start)
{
    struct processor_times now;
    /* The process's clock lags behind its running threads, until their own are read. */
    read_counted(&now);
    now.process_ns = kernel_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    read_counted(&now);

    long threads_lost = start->threads - process_thread_count();
    long exits = now.counted_exits - start->counted_exits + (threads_lost > 0 ? threads_lost : 0);
    int64_t all_ns = (int64_t)(now.process_ns - start->process_ns);
    int64_t uncounted_ns = all_ns - (int64_t)(now.counted_ns - start->counted_ns);
    return uncounted_ns > ALLOWED_NS + exits * ALLOWED_NS_PER_EXIT + all_ns / ALLOWED_ONE_PART_IN;
}
