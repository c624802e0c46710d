#include "sampler.h"

#include "cancellation.h"
#include "errors.h"
#include "forwarded.h"
#include "load.h"
#include "pages.h"
#include "signal_stack.h"
#include "tick_handler.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Past this many, the records of threads that have ended are reused. */
enum { MAX_RECORDS = 1024 };

/* Guards opening and closing, and changes to the list. The handler and readers do without it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    int users;
    bool has_key;
    enum tick_source best, coarsest;
    struct sampled_thread *_Atomic newest;
    size_t record_count;
    struct thread_time reused;
} sampler;

/* Threads */

void sampler_visit_threads(void (*visit)(const struct thread_summary *, void *), void *argument)
{
    for (struct sampled_thread *thread = sampler.newest; thread; thread = thread->older) {
        struct thread_summary summary = {.id = thread->id,
                                         .is_live = !thread->has_ended,
                                         .is_mpis = thread->is_mpis,
                                         .started_ns = (uint64_t)thread->at_start.read_ns};
        sampled_thread_read(thread, &summary.time);
        /* In a forked child, the records of the parent's threads are blank. */
        if (thread->id != 0)
            visit(&summary, argument);
    }
    if (sampler.reused.elapsed_ns > 0)
        visit(&(struct thread_summary){.time = sampler.reused}, argument);
}

static void stop_ticking(struct sampled_thread *thread)
{
    ticker_stop(&thread->ticker);
    thread->is_ticking = false;
}

static void end_thread(void *record)
{
    struct sampled_thread *thread = record;
    pthread_mutex_lock(&lock);
    stop_ticking(thread);
    signal_stack_remove(thread->signal_stack);
    sampled_thread_end(thread);
    pthread_mutex_unlock(&lock);
}

static struct sampled_thread *reuse_record(void)
{
    struct sampled_thread *thread = sampler.record_count < MAX_RECORDS ? NULL : sampler.newest;
    while (thread && !thread->has_ended)
        thread = thread->older;
    if (thread)
        thread_time_add(&sampler.reused, &thread->time, 1);
    return thread;
}

static struct sampled_thread *add_this_thread(void)
{
    struct sampled_thread *reused = reuse_record();
    struct sampled_thread *thread = reused ? reused : pages_allocate(sizeof *thread);
    if (!thread)
        return NULL;
    struct sampled_thread record = {.older = reused ? reused->older : sampler.newest,
                                    .number = reused ? reused->number : sampler.record_count,
                                    .id = (pid_t)syscall(SYS_gettid)};
    record.at_start = record.at_tick = record.at_reading = usage_now(&record);
    record.run_queue_at_start = (int64_t)thread_run_queue_ns(record.id);
    record.signal_stack = signal_stack_install();
    pthread_getcpuclockid(pthread_self(), &record.clock);
    *thread = record;
    if (!reused) {
        sampler.newest = thread;
        sampler.record_count++;
    }
    sampled_thread_set_current(thread);
    return thread;
}

static void start_ticking(struct sampled_thread *thread)
{
    thread->at_tick = usage_now(thread);
    thread->is_ticking = true;
    ticker_start(&thread->ticker, sampler.best);
    sampler.coarsest = MAX(sampler.coarsest, thread->ticker.source);
    if (thread->ticker.source == TICKS_NONE)
        ERROR_REPORT_ONCE("a thread's time can't be sampled: no timer is to be had (ulimit -i)");
    silence_if_blocking_ticks(thread);
}

struct sampled_thread *sampler_this_thread(void)
{
    if (!sampler.has_key)
        return NULL;
    struct sampled_thread *thread = sampled_thread_current();
    if (thread && (thread->is_silenced || thread->is_mpis))
        return thread;
    if (thread && thread->is_ticking) {
        if (!sampled_thread_has_just_read(thread))
            silence_if_blocking_ticks(thread);
        return thread;
    }
    int cancel_state = cancellation_hold();
    pthread_mutex_lock(&lock);
    if (!thread)
        thread = add_this_thread();
    if (thread && sampler.users > 0)
        start_ticking(thread);
    pthread_mutex_unlock(&lock);
    cancellation_restore(cancel_state);
    return thread;
}

void sampler_add_mpi_thread(void)
{
    int cancel_state = cancellation_hold();
    pthread_mutex_lock(&lock);
    struct sampled_thread *thread = sampler.has_key ? add_this_thread() : NULL;
    if (thread)
        thread->is_mpis = true;
    pthread_mutex_unlock(&lock);
    cancellation_restore(cancel_state);
}

/* Opening and closing */

static void forget_parents_threads(void)
{
    pthread_mutex_init(&lock, NULL);
    modules_after_fork();
    sampled_thread_set_current(NULL);
    for (struct sampled_thread *thread = sampler.newest; thread; thread = thread->older)
        *thread = (struct sampled_thread){
            .older = thread->older, .number = thread->number, .has_ended = true};
    sampler.reused = (struct thread_time){0};
}

static enum tick_source best_source(void)
{
    static const char *const names[] = {"perf", "timer"};
    size_t choice = 0;
    struct reason why;
    if (!setting_choice(FORWARDED("ROOFLINE_SAMPLER"), names, 2, &choice, &why))
        error_report("%s", why.text);
    return choice == 0 ? TICKS_PERF : TICKS_TIMER;
}

void sampler_open(void)
{
    pthread_mutex_lock(&lock);
    if (!sampler.has_key && sampled_threads_open(end_thread)) {
        sampler.has_key = true;
        pthread_atfork(NULL, NULL, forget_parents_threads);
    }
    if (sampler.users++ == 0) {
        tick_handler_install();
        sampler.best = best_source();
        modules_refresh();
    }
    pthread_mutex_unlock(&lock);
}

void sampler_close(void)
{
    pthread_mutex_lock(&lock);
    if (--sampler.users == 0) {
        for (struct sampled_thread *thread = sampler.newest; thread; thread = thread->older)
            stop_ticking(thread);
        tick_handler_remove();
    }
    pthread_mutex_unlock(&lock);
}

enum tick_source sampler_source(void)
{
    return sampler.coarsest;
}
