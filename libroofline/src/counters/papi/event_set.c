#include "event_set.h"

#include <errno.h>
#include <papi.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/*
 * PAPI scales a multiplexed event's whole count by a factor that it cuts to 0.01, so a difference
 * of two readings may be off by 1% of the whole. Only new descriptors start the factor afresh.
 */
#define RESTART_AFTER_COUNTS 500000000

/* PAPI's own multiplexing takes over SIGPROF, so only the kernel's will do. */
static int allow_multiplexing(int handle)
{
    const PAPI_component_info_t *component = PAPI_get_component_info(CPU_COMPONENT);
    if (!component || !component->kernel_multiplex)
        return PAPI_ENOSUPP;
    int status = PAPI_assign_eventset_component(handle, CPU_COMPONENT);
    return status == PAPI_OK ? PAPI_set_multiplex(handle) : status;
}

static bool fill_and_start(const struct event_set *set, struct reason *why_not)
{
    int status = set->is_multiplexed ? allow_multiplexing(set->handle) : PAPI_OK;
    if (status != PAPI_OK)
        return FAIL(why_not, "PAPI can't multiplex: %s", PAPI_strerror(status));
    for (int i = 0; i < set->list.count; i++) {
        const char *name = set->list.events[i].name;
        status = PAPI_add_named_event(set->handle, name);
        if (status != PAPI_OK)
            return FAIL(why_not, "PAPI can't count %s here: %s", name, PAPI_strerror(status));
    }
    status = PAPI_start(set->handle);
    return status == PAPI_OK || FAIL(why_not, "PAPI can't start: %s", PAPI_strerror(status));
}

static void destroy(struct event_set *set)
{
    if (set->handle != PAPI_NULL) {
        PAPI_cleanup_eventset(set->handle);
        PAPI_destroy_eventset(&set->handle);
    }
    set->handle = PAPI_NULL;
    descriptor_close(&set->sentinel);
}

static bool start_beside(int sentinel, struct event_set *set, struct reason *why_not)
{
    if (!descriptor_track(&set->sentinel, sentinel))
        return FAIL(why_not, "no descriptor is left for PAPI: %s", strerror(errno));
    int status = PAPI_create_eventset(&set->handle);
    if (status != PAPI_OK)
        return FAIL(why_not, "PAPI can't make an event set: %s", PAPI_strerror(status));
    return fill_and_start(set, why_not);
}

bool event_set_start(struct event_set *set, struct reason *why_not)
{
    /* Closed standard streams are plugged meanwhile, or PAPI's descriptors would stand for them. */
    int plugs[STDERR_FILENO + 1], plug_count = 0, fd;
    while ((fd = memfd_create("roofline", MFD_CLOEXEC)) >= 0 && fd <= STDERR_FILENO &&
           plug_count <= STDERR_FILENO)
        plugs[plug_count++] = fd;
    set->handle = PAPI_NULL;
    bool started = start_beside(fd, set, why_not);
    if (!started)
        destroy(set);
    while (plug_count > 0)
        close(plugs[--plug_count]);
    return started;
}

bool event_set_stop(struct event_set *set)
{
    long long unused[MAX_COUNTERS];
    if (set->handle == PAPI_NULL)
        return true;
    if (descriptor_fd(&set->sentinel) < 0)
        return false;
    PAPI_stop(set->handle, unused);
    destroy(set);
    return true;
}

bool event_set_read(const struct event_set *set, long long counts[], struct reason *why_not)
{
    if (set->handle != PAPI_NULL && descriptor_fd(&set->sentinel) < 0)
        return FAIL(why_not, "the program has closed PAPI's descriptors");
    int status = PAPI_read(set->handle, counts);
    if (status != PAPI_OK)
        return FAIL(why_not, "PAPI can't read its counters: %s", PAPI_strerror(status));
    for (int i = 0; i < set->list.count; i++)
        counts[i] += set->carried[i];
    return true;
}

static bool needs_restart(const struct event_set *set, const long long counts[])
{
    for (int i = 0; set->is_multiplexed && i < set->list.count; i++)
        if (counts[i] - set->carried[i] > RESTART_AFTER_COUNTS)
            return true;
    return false;
}

bool event_set_read_baseline(struct event_set *set, long long counts[], struct reason *why_not)
{
    if (!event_set_read(set, counts, why_not))
        return false;
    if (!needs_restart(set, counts))
        return true;
    memcpy(set->carried, counts, (size_t)set->list.count * sizeof *counts);
    event_set_stop(set);
    return event_set_start(set, why_not);
}
