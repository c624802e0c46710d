#include "thread.h"

#include "errors.h"
#include "host_state.h"
#include "traffic/traffic.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Bounds the memory of a program that starts regions and never stops them. */
    MAX_OPEN_REGIONS = 16384,
    /* An id is the thread's serial above a count of its regions. */
    REGION_COUNT_BITS = 40,
};

static _Thread_local struct thread this_thread;
static pthread_key_t exit_key;
static bool have_exit_key;

static void release_at_exit(void *unused)
{
    (void)unused;
    if (thread_release() > 0)
        ERROR_REPORT_ONCE("a thread ended with a region still open; call start and stop from one "
                          "scope and thread");
}

static void create_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, release_at_exit) == 0;
}

/* Ends the counting of a region that will get no rows. */
static inline void stop_counting(struct thread *thread, struct region *region)
{
    if (region->own.traffic && (region->all_threads || !region->own.has_ended))
        traffic_end(region->own.traffic, NULL, 0);
    if (region->all_threads)
        thread->backend->end_all_threads(thread->counters, region->all_threads, NULL);
    else if (!region->own.has_ended && !region->own.partial && thread->backend->drop)
        thread->backend->drop(thread->counters);
    region->all_threads = NULL;
    region->own.has_ended = true;
}

static void close_counters(struct thread *thread)
{
    for (size_t i = 0; i < thread->open_count; i++)
        stop_counting(thread, &thread->open[i]);
    if (thread->counters)
        thread->backend->close_thread(thread->counters);
    thread->counters = NULL;
}

static void join_run(struct thread *thread, run_number run)
{
    static atomic_uint_fast64_t serials;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    if (have_exit_key)
        pthread_setspecific(exit_key, thread);
    if (thread->serial == 0)
        thread->serial = ++serials;

    struct host_state host;
    struct reason why;
    host_state_save(&host);
    close_counters(thread);
    thread->run = run;
    thread->is_exact = run_is_exact();
    thread->samples_time = run_samples_time();
    thread->backend = run_counters();
    thread->counters = thread->backend->open_thread(&why);
    if (!thread->counters)
        ERROR_REPORT_ONCE("a thread can't be counted, so its rows are PARTIAL: %s", why.text);
    host_state_restore(&host);
}

struct thread *thread_for_run(run_number run)
{
    struct thread *thread = &this_thread;
    if (thread->run != run)
        join_run(thread, run);
    return thread;
}

struct thread *thread_current(void)
{
    return &this_thread;
}

static void drop_regions(struct thread *thread)
{
    while (thread->open_count > 0)
        thread_remove_region(thread, &thread->open[thread->open_count - 1]);
}

static bool make_room(struct thread *thread)
{
    if (thread->open_count == MAX_OPEN_REGIONS) {
        ERROR_REPORT_ONCE("a thread has %d regions open, which is the limit, so they are dropped; "
                          "every start needs a stop",
                          MAX_OPEN_REGIONS);
        drop_regions(thread);
        return true;
    }
    size_t capacity = thread->open_capacity ? 2 * thread->open_capacity : 8;
    struct region *open = realloc(thread->open, capacity * sizeof *open);
    if (!open)
        return false;
    thread->open = open;
    thread->open_capacity = capacity;
    return true;
}

struct region *thread_push_region(struct thread *thread)
{
    if (thread->open_count == thread->open_capacity && !make_room(thread))
        return NULL;
    struct region *region = &thread->open[thread->open_count++];
    uint64_t count = thread->regions_started++ & ((UINT64_C(1) << REGION_COUNT_BITS) - 1);
    region->id = thread->serial << REGION_COUNT_BITS | count;
    region->team = NULL;
    region->all_threads = NULL;
    region->own.traffic = NULL;
    region->inner = (struct region_set){0};
    region->own.has_ended = true;
    return region;
}

static struct region_set *outer_set(const struct thread *thread, struct region *region)
{
    return region > thread->open ? &region[-1].inner : NULL;
}

void thread_write_region(const struct thread *thread, struct region *region,
                         const struct thread_sample *samples, int count, const char *info)
{
    struct region_stop stop = {region->kind,         samples,        count,
                               &region->own.traffic, &region->inner, outer_set(thread, region)};
    run_write(region->run, &stop, info);
}

void thread_remove_region(struct thread *thread, struct region *region)
{
    if (region->inner.count > 0)
        run_adopt(&region->inner, outer_set(thread, region));
    stop_counting(thread, region);
    if (region->own.traffic)
        traffic_free(region->own.traffic);
    free(region->team);
    size_t inner = (size_t)(&thread->open[--thread->open_count] - region);
    if (inner > 0)
        memmove(region, region + 1, inner * sizeof *region);
}

size_t thread_release(void)
{
    struct thread *thread = &this_thread;
    size_t open_count = thread->open_count;
    drop_regions(thread);
    close_counters(thread);
    free(thread->open);
    *thread = (struct thread){.serial = thread->serial, .regions_started = thread->regions_started};
    return open_count;
}
