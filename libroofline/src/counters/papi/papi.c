/* The back end for hardware counters: an event set of PAPI's for each thread. */
#include "counters/counters.h"

#include "choice.h"
#include "errors.h"
#include "hybrid.h"

#include <papi.h>
#include <pthread.h>
#include <stdlib.h>

/* What the run counts. Each thread starts a copy. */
static struct event_set chosen;
static cpu_set_t efficiency_cores;

static bool papi_is_ours;
/* In a forked child, stopping an event set would stop the parent's counters. */
static bool inherited_from_parent;
/* Set in the thread of init. PAPI 7.0 crashes if an unregistered thread looks an event up. */
static _Thread_local bool keeps_registration;

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

static bool start_papi(struct reason *why_not)
{
    /* A thread can have one running event set, so ours would make the program's fail. */
    if (PAPI_is_initialized() != PAPI_NOT_INITED)
        return FAIL(why_not, "the program uses PAPI itself");
    int status = PAPI_library_init(PAPI_VER_CURRENT);
    if (status != PAPI_VER_CURRENT)
        return FAIL(why_not, "PAPI can't start: %s",
                    PAPI_strerror(status > 0 ? PAPI_EINVAL : status));
    PAPI_thread_init(thread_id);
    return true;
}

static bool papi_open(struct reason *why_not)
{
    if (inherited_from_parent)
        return FAIL(why_not, "a forked child can't use its parent's counters");
    /*
     * It is never shut down: idle threads keep their event sets past fini, and on some processors
     * PAPI 7.0 crashes when it is started again, by us or by the program.
     */
    papi_is_ours = papi_is_ours || start_papi(why_not);
    if (!papi_is_ours)
        return false;
    PAPI_register_thread();
    keeps_registration = true;
    find_efficiency_cores(&efficiency_cores);
    return choose_events(&chosen, why_not);
}

/* The next thread may get the same id. */
static void unregister_thread(void)
{
    if (!keeps_registration)
        PAPI_unregister_thread();
}

static void *papi_open_thread(struct reason *why_not)
{
    struct event_set *set = malloc(sizeof *set);
    if (!set) {
        reason_set(why_not, "out of memory");
        return NULL;
    }
    *set = chosen;
    if (event_set_start(set, why_not))
        return set;
    unregister_thread();
    free(set);
    return NULL;
}

static bool report_unread(const struct reason *why)
{
    ERROR_REPORT_ONCE("%s, so rows are PARTIAL", why->text);
    return false;
}

static bool papi_begin(void *set, struct counter_mark *mark)
{
    struct reason why;
    return event_set_read_baseline(set, mark->values, &why) || report_unread(&why);
}

static bool papi_end(void *state, const struct counter_mark *mark, struct work *work)
{
    const struct event_set *set = state;
    struct reason why;
    long long now[MAX_COUNTERS];
    if (!event_set_read(set, now, &why))
        return report_unread(&why);
    uint64_t counts[MAX_COUNTERS];
    for (int i = 0; i < set->list.count; i++) {
        /* A multiplexed count is scaled anew at each read, and may go down. */
        long long difference = now[i] - mark->values[i];
        counts[i] = difference > 0 ? (uint64_t)difference : 0;
    }
    *work = event_list_weigh(&set->list, counts);
    if (!set->list.needs_performance_cores || !thread_may_run_on(&efficiency_cores))
        return true;
    ERROR_REPORT_ONCE("a thread may run on efficiency cores, which count no flops, so its rows are "
                      "PARTIAL. Bind it to the cores in /sys/devices/cpu_core/cpus");
    return false;
}

static void papi_close_thread(void *set)
{
    if (!inherited_from_parent && event_set_stop(set))
        unregister_thread();
    free(set);
}

static void papi_abandon_after_fork(void)
{
    inherited_from_parent = papi_is_ours;
}

const struct counter_backend papi_counters = {
    .row_type = "PAPI",
    .open = papi_open,
    .open_thread = papi_open_thread,
    .begin = papi_begin,
    .end = papi_end,
    .close_thread = papi_close_thread,
    .abandon_after_fork = papi_abandon_after_fork,
};
