/* Hardware counters through PAPI: an event set for each thread, left running and read as needed. */
#include "counters/counters.h"

#include "errors.h"
#include "families.h"
#include "setting.h"

#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

struct papi_thread {
    int event_set;
    struct event_list list;
};

/* What the run counts. Each thread takes a copy. */
static struct event_list chosen;
static bool multiplexed;

static bool papi_is_ours;
/* In a forked child, stopping an event set would stop the parent's counters. */
static bool inherited_from_parent;

/* Event sets */

static void destroy_set(int set)
{
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
}

/* PAPI's own multiplexing takes over SIGPROF, so only the kernel's will do. */
static int allow_multiplexing(int set)
{
    enum { CPU_COMPONENT = 0 };
    const PAPI_component_info_t *component = PAPI_get_component_info(CPU_COMPONENT);
    if (!component || !component->kernel_multiplex)
        return PAPI_ENOSUPP;
    int status = PAPI_assign_eventset_component(set, CPU_COMPONENT);
    return status == PAPI_OK ? PAPI_set_multiplex(set) : status;
}

static bool fill_and_start(int set, const struct event_list *list, bool multiplex,
                           struct reason *why_not)
{
    int status = multiplex ? allow_multiplexing(set) : PAPI_OK;
    if (status != PAPI_OK)
        return FAIL(why_not, "PAPI can't multiplex: %s", PAPI_strerror(status));
    for (int i = 0; i < list->count; i++) {
        status = PAPI_add_named_event(set, list->events[i].name);
        if (status != PAPI_OK)
            return FAIL(why_not, "PAPI can't count %s here: %s", list->events[i].name,
                        PAPI_strerror(status));
    }
    status = PAPI_start(set);
    return status == PAPI_OK || FAIL(why_not, "PAPI can't start: %s", PAPI_strerror(status));
}

/* PAPI_NULL on failure. */
static int start_set(const struct event_list *list, bool multiplex, struct reason *why_not)
{
    int set = PAPI_NULL;
    int status = PAPI_create_eventset(&set);
    if (status != PAPI_OK) {
        reason_set(why_not, "PAPI can't make an event set: %s", PAPI_strerror(status));
        return PAPI_NULL;
    }
    if (fill_and_start(set, list, multiplex, why_not))
        return set;
    destroy_set(set);
    return PAPI_NULL;
}

static void stop_set(int set)
{
    struct counter_mark unused;
    PAPI_stop(set, unused.values);
    destroy_set(set);
}

/* Choosing events */

/* Only starting events shows that they work: with no PMU, a query for them still succeeds. */
static bool try_events(const struct event_list *list, struct reason *why_not)
{
    struct reason why_not_multiplexed;
    int set = start_set(list, false, why_not);
    multiplexed = set == PAPI_NULL;
    if (multiplexed)
        set = start_set(list, true, &why_not_multiplexed);
    if (set == PAPI_NULL)
        return false;
    stop_set(set);
    chosen = *list;
    if (multiplexed)
        diagnostic_print(LIBRARY_NAME, "the events take turns on this processor's counters, so "
                                       "counts are estimates, and poor ones under about 0.1 s");
    return true;
}

static bool names_are_known(const struct family_event *events)
{
    int code;
    for (; events->name; events++)
        if (PAPI_event_name_to_code(events->name, &code) != PAPI_OK)
            return false;
    return true;
}

static unsigned sve_bits(void)
{
    int setting = prctl(PR_SVE_GET_VL);
    return setting < 0 ? 128 : 8 * (unsigned)(setting & PR_SVE_VL_LEN_MASK);
}

static const char *const overrides[] = {
    [QUANTITY_FLOPS] = "ROOFLINE_PAPI_FLOPS",
    [QUANTITY_BYTES] = "ROOFLINE_PAPI_BYTES",
};

static bool add_override(struct event_list *list, enum quantity quantity, struct reason *why_not)
{
    const char *text = setting_text(overrides[quantity]);
    return !text || event_list_parse(list, text, quantity, why_not) ||
           FAIL(why_not, "%s: %s", overrides[quantity], why_not->text);
}

static bool try_family(const struct family *family, struct event_list list, struct reason *why_not)
{
    for (enum quantity quantity = QUANTITY_FLOPS; quantity <= QUANTITY_BYTES; quantity++)
        if (!setting_text(overrides[quantity]) &&
            !family_add_events(family, quantity, sve_bits(), &list, why_not))
            return false;
    return try_events(&list, why_not);
}

/* Only one native family is tried: an older one might start too, and miss the widest vectors. */
static bool try_families(const struct event_list *users_events, struct reason *why_not)
{
    struct reason why_not_preset;
    bool tried_native = false;
    reason_set(why_not, "PAPI knows no flop and load/store events for this processor");
    for (const struct family *family = papi_families; family < papi_families + papi_family_count;
         family++) {
        if (family->is_preset) {
            if (try_family(family, *users_events, &why_not_preset))
                return true;
        } else if (!tried_native && names_are_known(family->flops) &&
                   names_are_known(family->accesses)) {
            tried_native = true;
            if (try_family(family, *users_events, why_not))
                return true;
        }
    }
    return false;
}

static bool choose_events(struct reason *why_not)
{
    struct event_list users_events = {0};
    if (!add_override(&users_events, QUANTITY_FLOPS, why_not) ||
        !add_override(&users_events, QUANTITY_BYTES, why_not))
        return false;
    if (setting_text(overrides[QUANTITY_FLOPS]) && setting_text(overrides[QUANTITY_BYTES]))
        return try_events(&users_events, why_not);
    return try_families(&users_events, why_not) ||
           FAIL(why_not, "%s. %s and %s together can name other events", why_not->text,
                overrides[QUANTITY_FLOPS], overrides[QUANTITY_BYTES]);
}

/* The back end */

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
    return papi_is_ours && choose_events(why_not);
}

static void *papi_open_thread(struct reason *why_not)
{
    struct papi_thread *thread = malloc(sizeof *thread);
    if (!thread) {
        reason_set(why_not, "out of memory");
        return NULL;
    }
    thread->list = chosen;
    thread->event_set = start_set(&thread->list, multiplexed, why_not);
    if (thread->event_set != PAPI_NULL)
        return thread;
    PAPI_unregister_thread();
    free(thread);
    return NULL;
}

static bool papi_begin(void *state, struct counter_mark *mark)
{
    const struct papi_thread *thread = state;
    int status = PAPI_read(thread->event_set, mark->values);
    if (status != PAPI_OK)
        ERROR_REPORT_ONCE("PAPI can't read its counters, so rows are PARTIAL: %s",
                          PAPI_strerror(status));
    return status == PAPI_OK;
}

static bool papi_end(void *state, const struct counter_mark *mark, struct work *work)
{
    const struct papi_thread *thread = state;
    struct counter_mark now;
    if (!papi_begin(state, &now))
        return false;
    uint64_t counts[MAX_COUNTERS];
    for (int i = 0; i < thread->list.count; i++) {
        /* A multiplexed count is scaled anew at each read, and may go down. */
        long long difference = now.values[i] - mark->values[i];
        counts[i] = difference > 0 ? (uint64_t)difference : 0;
    }
    *work = event_list_weigh(&thread->list, counts);
    return true;
}

static void papi_close_thread(void *state)
{
    struct papi_thread *thread = state;
    if (!inherited_from_parent) {
        stop_set(thread->event_set);
        /* The next thread may get the same id. */
        PAPI_unregister_thread();
    }
    free(thread);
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
