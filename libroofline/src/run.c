#include "run.h"

#include "companion.h"
#include "errors.h"
#include "locations.h"
#include "openmp.h"
#include "output_name.h"
#include "setting.h"
#include "table.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Guards all but the atomic members. Start reads only those, so that it never waits. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    _Atomic run_number current;
    const struct counter_backend *_Atomic counters;
    atomic_bool uses_barriers;
    atomic_bool in_forked_child;
    atomic_bool to_stdout;
    /* Init failed, and said why. */
    atomic_bool failed;

    run_number latest;
    /* The program may end without another word, so rows can't wait in the buffer. */
    bool write_at_once;
    /* Why `auto` found no counters. Empty once the user has been told. */
    struct reason counters_hint;
    struct output_name name;
    bool append;
    struct locations locations;
    struct table table;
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

bool run_is_in_forked_child(void)
{
    return run.in_forked_child;
}

void run_report_absent(const char *call)
{
    if (!run.failed)
        ERROR_REPORT_ONCE("%s was called before roofline_sampling_init or after fini, so nothing "
                          "is sampled",
                          call);
}

/* Fork and exit */

static void lock_run(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_run(void)
{
    pthread_mutex_unlock(&lock);
}

static void continue_in_child(void)
{
    error_reset_after_fork();
    run.in_forked_child = true;
    /* Children usually leave through _exit or exec. */
    run.write_at_once = true;
    table_discard_buffered_rows(&run.table);
    counters_abandon_after_fork();
    if (run.current != NO_RUN && !run.counters->takes_callers_numbers) {
        run.counters = &manual_counters;
        run.current = ++run.latest;
        reason_set(&run.counters_hint, "a forked child can't use its parent's counters");
    }
    unlock_run();
}

static void register_fork_handlers(void)
{
    pthread_atfork(lock_run, unlock_run, continue_in_child);
}

__attribute__((destructor)) static void flush_at_exit(void)
{
    /* A signal handler that calls exit may have interrupted the lock's holder. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    bool locked = pthread_mutex_timedlock(&lock, &deadline) == 0;
    run.write_at_once = true;
    table_flush(&run.table);
    if (locked)
        unlock_run();
}

/* Init and fini */

static bool open_table(struct reason *why_not)
{
    const char *path = run.to_stdout ? NULL : run.name.path;
    if (!table_open(&run.table, path, run.append, why_not))
        return false;
    if (run.table.is_regular_file)
        companion_write(path, run.table.first_row_offset, run.append, &run.locations);
    return true;
}

static bool open_output(const char *output, bool append, enum roofline_location level,
                        struct reason *why_not)
{
    const char *override = setting_text("ROOFLINE_OUTPUT");
    const char *pattern = override ? override : output;
    run.append = append;
    run.to_stdout = !pattern;
    run.name = (struct output_name){0};
    if (pattern && !output_name_set(&run.name, pattern, why_not))
        return false;
    if (!locations_open(&run.locations, level, why_not))
        return false;
    if (open_table(why_not))
        return true;
    locations_close(&run.locations);
    return false;
}

static void begin(const char *output, bool append, enum roofline_location level)
{
    struct reason why;
    error_clear();
    run.failed = !open_output(output, append, level, &why);
    if (run.failed) {
        error_report("%s; nothing is sampled", why.text);
        return;
    }
    bool uses_barriers = true;
    if (!setting_switch("ROOFLINE_BARRIER", &uses_barriers, &why))
        error_report("%s", why.text);
    run.uses_barriers = uses_barriers;
    openmp_find_runtime();
    run.counters = counters_choose(&run.counters_hint);
    run.current = ++run.latest;
}

/* Outside the lock: a thread that holds stdout's own lock may be waiting for ours. */
static void flush_programs_stdout(void)
{
    fflush(stdout);
}

void run_begin(const char *output, bool append, enum roofline_location level)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    if (!output)
        flush_programs_stdout();
    lock_run();
    if (run.current == NO_RUN)
        begin(output, append, level);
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
    table_close(&run.table);
    if (!output_name_refresh(&run.name, &why) || !open_table(&why))
        error_report("%s; nothing is sampled in this child", why.text);
}

static void hint_at_counters(const struct share *shares, int count)
{
    for (int i = 0; i < count; i++)
        if (shares[i].work.flops || shares[i].work.bytes || shares[i].partial)
            return;
    diagnostic_print(LIBRARY_NAME,
                     "a region has 0 flops and 0 bytes, as there are no counters (%s). For real "
                     "counts, pass them to roofline_sampling_start, or run where PAPI can use "
                     "hardware counters. ROOFLINE_COUNTERS=manual silences this.",
                     run.counters_hint.text);
    run.counters_hint.text[0] = '\0';
}

static void write_rows(const struct share *shares, int count, const char *info)
{
    if (run.in_forked_child)
        follow_process_id();
    if (run.counters_hint.text[0])
        hint_at_counters(shares, count);
    const struct location_total *totals = locations_reduce(&run.locations, shares, count);
    struct table_stop stop = {
        .totals = totals,
        .count = run.locations.count,
        .type = run.counters->row_type,
        .info = info,
        .ended_ns = shares[0].started_ns + shares[0].elapsed_ns,
        .write_at_once = run.write_at_once || run.to_stdout,
    };
    table_add(&run.table, &stop);
}

void run_write(run_number number, const struct share *shares, int count, const char *info)
{
    if (run.to_stdout)
        flush_programs_stdout();
    lock_run();
    if (number == run.current)
        write_rows(shares, count, info);
    else
        ERROR_REPORT_ONCE("a region was open across fini or fork, and gets no rows");
    unlock_run();
}
