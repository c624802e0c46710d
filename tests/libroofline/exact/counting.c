#include "counting.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>

void init_exact(void)
{
    setenv("ROOFLINE_COUNTERS", "exact", 1);
    /* Loading hwloc's plug-ins would take most of the time of a test with many runs. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
}

static struct row count_region(int force_parallel, void (*task)(void))
{
    init_exact();
    void *sample = roofline_sampling_start(force_parallel, 0, 0);
    task();
    roofline_sampling_stop(sample, "task");
    return *finish_with_rows(1);
}

struct row count(void (*task)(void))
{
    return count_region(0, task);
}

struct row count_forced(void (*task)(void))
{
    return count_region(1, task);
}

void assert_exact(struct row row, unsigned long flops)
{
    assert_nothing_said();
    assert_string_equal(row.type, "EXACT");
    assert_int_equal(row.flops, flops);
}

void assert_partial(struct row row, const char *reason)
{
    assert_string_equal(row.type, "PARTIAL");
    assert_int_equal(times_said(reason), 1);
}

static atomic_int ticks, ticks_in_no_module;

static void note_tick(int number, siginfo_t *info, void *machine_state)
{
    (void)number, (void)info;
    greg_t address = ((ucontext_t *)machine_state)->uc_mcontext.gregs[REG_RIP];
    Dl_info module;
    ticks_in_no_module += !dladdr((void *)address, &module); // NOLINT(performance-no-int-to-ptr)
    ticks++;
}

bool runs_from_cache(void)
{
    sigaction(SIGVTALRM, &(struct sigaction){.sa_sigaction = note_tick, .sa_flags = SA_SIGINFO},
              NULL);
    ticks = ticks_in_no_module = 0;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (ticks < 5)
        continue;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    return ticks_in_no_module > 0;
}
