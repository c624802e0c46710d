/* One thread's PAPI event set, which is left running and read as needed. */
#ifndef ROOFLINE_EVENT_SET_H
#define ROOFLINE_EVENT_SET_H

#include "descriptor.h"
#include "event_list.h"

enum { CPU_COMPONENT = 0 };

struct event_set {
    struct event_list list;
    bool is_multiplexed;
    /* PAPI_NULL while it isn't running. */
    int handle;
    /* What it had counted before it was last restarted. */
    long long carried[MAX_COUNTERS];
    /* Stands beside PAPI's own descriptors, and shows when the program has closed them. */
    struct descriptor sentinel;
};

/* The caller fills in `list` and `is_multiplexed`, and zeros the rest. */
bool event_set_start(struct event_set *set, struct reason *why_not);

/* Gives each event's count since the start. */
bool event_set_read(const struct event_set *set, long long counts[], struct reason *why_not);

/* The same, before counts that will be subtracted from later ones. It may take a millisecond. */
bool event_set_read_baseline(struct event_set *set, long long counts[], struct reason *why_not);

/* False if the set had to be left to PAPI, because the program now has its descriptors. */
bool event_set_stop(struct event_set *set);

#endif
