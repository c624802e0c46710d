#include "run.h"

#include "cancellation.h"
#include "errors.h"
#include "forwarded.h"
#include "output/locations.h"
#include "output/metadata.h"
#include "output/output_name.h"
#include "output/region_file.h"
#include "output/table.h"
#include "regions/openmp.h"
#include "sampler/sampler.h"
#include "setting.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#ifdef ROOFLINE_HAVE_EXACT
#define COUNT_EXACTLY "set ROOFLINE_COUNTERS=exact, "
#else
#define COUNT_EXACTLY ""
#endif

/* Guards all but the atomic members. Start reads only those, so that it never waits. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    _Atomic run_number current;
    const struct counter_backend *_Atomic counters;
    atomic_bool uses_barriers, may_load_openmp;
    atomic_bool is_exact, samples_time;
    atomic_bool to_stdout;
    /* Init failed, and said why. */
    atomic_bool failed;

    run_number latest;
    int holders_cancel_state;
    /* A forked child or an exiting program may end at any time, so its rows are not buffered. */
    bool is_inherited;
    bool is_exiting;
    /* The file that ROOFLINE_OUTPUT last named. */
    char overridden[PATH_MAX];
    /* Why `auto` found no counters. Empty once the user has been told. */
    struct reason counters_hint;
    struct output_name name;
    bool append;
    struct locations locations;
    struct table table;
    struct region_file regions;
} run;

run_number run_current(void)
{
    return run.current;
}

const struct counter_backend *run_counters(void)
{
    return run.counters;
}

bool run_uses_barriers(void)
{
    return run.uses_barriers;
}

bool run_may_load_openmp(void)
{
    return run.may_load_openmp;
}

bool run_is_exact(void)
{
    return run.is_exact;
}

bool run_samples_time(void)
{
    return run.samples_time;
}

void run_report_absent(const char *call)
{
    if (!run.failed)
        ERROR_REPORT_ONCE("%s was called before roofline_sampling_init or after fini, so nothing "
                          "is sampled",
                          call);
}

/* Fork and exit */

/* A thread that was cancelled in a write would keep the lock for ever. */
static void lock_run(void)
{
    int cancel_state = cancellation_hold();
    pthread_mutex_lock(&lock);
    run.holders_cancel_state = cancel_state;
}

static void unlock_run(void)
{
    int cancel_state = run.holders_cancel_state;
    pthread_mutex_unlock(&lock);
    cancellation_restore(cancel_state);
}

static void prepare_for_fork(void)
{
    int host_errno = errno;
    lock_run();
    openmp_before_fork();
    errno = host_errno;
}

static void continue_in_child(void)
{
    error_reset_after_fork();
    openmp_after_fork_in_child();
    run.is_inherited = true;
    table_discard_buffered_rows(&run.table);
    region_file_restart(&run.regions);
    counters_abandon_after_fork();
    if (run.current != NO_RUN && !run.counters->takes_callers_numbers) {
        if (!run.counters->counts_in_child) {
            run.counters = &manual_counters;
            reason_set(&run.counters_hint, "a forked child can't use its parent's counters");
        }
        run.current = ++run.latest;
    }
    unlock_run();
}

/* The handlers are set before init, since a child may be the first to call init. */
__attribute__((constructor)) static void register_fork_handlers(void)
{
    pthread_atfork(prepare_for_fork, unlock_run, continue_in_child);
}

/* A signal is blocked while its handler runs. */
static bool may_be_in_signal_handler(void)
{
    sigset_t blocked;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        if (sigismember(&blocked, signal_number) == 1 &&
            sigaction(signal_number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            return true;
    return false;
}

__attribute__((destructor)) static void flush_at_exit(void)
{
    /* A signal handler that calls exit may have interrupted the lock's holder. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    bool locked = pthread_mutex_timedlock(&lock, &deadline) == 0;
    run.is_exiting = true;
    table_flush(&run.table);
    if (!locked)
        return;
    /* This calls malloc, which such a handler may have interrupted. */
    if (run.regions.roots.count > 0 && !may_be_in_signal_handler())
        region_file_flush(&run.regions);
    pthread_mutex_unlock(&lock);
}

/* Init and fini */

static const char *pattern_for(const char *output)
{
    const char *override = setting_text(FORWARDED("ROOFLINE_OUTPUT"));
    return override ? override : output;
}

/* Opening /dev/stdout anew would truncate a file that the shell had redirected it to. */
static bool is_stdout(const char *pattern)
{
    return !pattern || strcmp(pattern, "/dev/stdout") == 0;
}

static bool open_table(struct reason *why_not)
{
    const char *path = run.to_stdout ? NULL : run.name.path;
    if (!table_open(&run.table, path, run.append, why_not))
        return false;
    if (!run.table.is_regular_file)
        return true;
    metadata_write(path, run.table.first_row_offset, run.append, &run.locations);
    region_file_open(&run.regions, &run.table, run.append);
    return true;
}

static bool open_output(const char *output, bool append, enum roofline_location level,
                        const struct setup *setup, struct reason *why_not)
{
    const char *pattern = pattern_for(output);
    run.to_stdout = is_stdout(pattern);
    run.is_inherited = false;
    run.name = (struct output_name){0};
    if (!run.to_stdout && !output_name_set(&run.name, pattern, why_not))
        return false;
    /* A program that gives each of its runs a name doesn't expect one to erase another. */
    run.append = append || (pattern != output && strcmp(run.name.path, run.overridden) == 0);
    if (pattern != output)
        memcpy(run.overridden, run.name.path, sizeof run.overridden);
    if (!setup->open_locations(&run.locations, level, why_not))
        return false;
    if (open_table(why_not))
        return true;
    locations_close(&run.locations);
    return false;
}

static bool read_switch(const char *name, bool is_on)
{
    struct reason why;
    if (!setting_switch(name, &is_on, &why))
        error_report("%s", why.text);
    return is_on;
}

/* Sampling takes a signal, so it is the default only where the program is translated anyway. */
static void begin_sampling_time(void)
{
    run.samples_time = read_switch(FORWARDED("ROOFLINE_WAITING"), run.is_exact) && run.regions.path;
    if (run.samples_time)
        sampler_open();
}

static void begin(const char *output, bool append, enum roofline_location level,
                  const struct setup *setup)
{
    struct reason why;
    error_clear();
    run.failed = !open_output(output, append, level, setup, &why);
    if (run.failed) {
        error_report("%s; nothing is sampled", why.text);
        return;
    }
    run.uses_barriers = read_switch(FORWARDED("ROOFLINE_BARRIER"), true);
    run.may_load_openmp = setup->may_load_openmp;
    openmp_find_runtime();
    run.counters = counters_choose(setup, &run.counters_hint);
    run.is_exact = strcmp(run.counters->row_type, "EXACT") == 0;
    begin_sampling_time();
    run.current = ++run.latest;
}

/* Must be called outside our lock: a thread that holds stdout's own lock may be waiting for ours.
 */
static void flush_programs_stdout(void)
{
    fflush(stdout);
}

void run_begin(const char *output, bool append, enum roofline_location level,
               const struct setup *setup)
{
    if (is_stdout(pattern_for(output)))
        flush_programs_stdout();
    lock_run();
    if (run.current == NO_RUN)
        begin(output, append, level, setup);
    else
        ERROR_REPORT_ONCE("init was called again before fini, and is ignored");
    unlock_run();
}

void run_end(void)
{
    lock_run();
    if (run.current == NO_RUN) {
        run_report_absent("fini");
    } else {
        run.current = NO_RUN;
        if (atomic_exchange(&run.samples_time, false))
            sampler_close();
        region_file_close(&run.regions);
        table_close(&run.table);
        locations_close(&run.locations);
    }
    run.failed = false;
    unlock_run();
}

/* Rows */

/* With %p in the name, a child has a file of its own. */
static void follow_process_id(void)
{
    struct reason why;
    if (!output_name_is_stale(&run.name))
        return;
    int cancel_state = cancellation_hold();
    region_file_close(&run.regions);
    table_close(&run.table);
    if (!output_name_refresh(&run.name, &why) || !open_table(&why))
        error_report("%s; nothing is sampled in this child", why.text);
    cancellation_restore(cancel_state);
}

static void hint_at_counters(const struct thread_sample *samples, int count)
{
    for (int i = 0; i < count; i++)
        if (samples[i].work.flops || samples[i].work.bytes || samples[i].partial)
            return;
    int cancel_state = cancellation_hold();
    diagnostic_print(LIBRARY_NAME,
                     "a region has 0 flops and 0 bytes, as there are no counters (%s). For real "
                     "counts, " COUNT_EXACTLY
                     "pass them to roofline_sampling_start, or run where PAPI can use "
                     "hardware counters. ROOFLINE_COUNTERS=manual silences this.",
                     run.counters_hint.text);
    cancellation_restore(cancel_state);
    run.counters_hint.text[0] = '\0';
}

static uint64_t latest_end_ns(const struct thread_sample *samples, int count)
{
    uint64_t latest = 0;
    for (int i = 0; i < count; i++)
        if (samples[i].started_ns + samples[i].elapsed_ns > latest)
            latest = samples[i].started_ns + samples[i].elapsed_ns;
    return latest;
}

static void write_rows(const struct region_stop *stop, const char *info)
{
    const struct thread_sample *samples = stop->samples;
    int count = stop->count;
    if (run.is_inherited)
        follow_process_id();
    if (run.counters_hint.text[0])
        hint_at_counters(samples, count);
    const struct location_total *totals = locations_reduce(&run.locations, samples, count);
    struct table_stop rows = {
        .totals = totals,
        .count = run.locations.count,
        .type = run.counters->row_type,
        .info = info,
        .ended_ns = latest_end_ns(samples, count),
        .write_at_once = run.is_inherited || run.is_exiting || run.to_stdout,
    };
    table_add(&run.table, &rows);
    region_file_add(&run.regions, stop, &rows);
}

void run_write(run_number number, const struct region_stop *stop, const char *info)
{
    if (run.to_stdout)
        flush_programs_stdout();
    /* Most stops write nothing, so those that do hold off cancellation for themselves. */
    pthread_mutex_lock(&lock);
    if (number == run.current)
        write_rows(stop, info);
    else
        ERROR_REPORT_ONCE("a region was open across fini or fork, and gets no rows");
    pthread_mutex_unlock(&lock);
}

void run_adopt(struct region_set *inner, struct region_set *outer)
{
    lock_run();
    region_file_adopt(&run.regions, inner, outer);
    unlock_run();
}
