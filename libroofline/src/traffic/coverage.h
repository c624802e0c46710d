/*
 * How much of a site's work has been measured. That decides when the site triggers a burst, and how
 * much the measurements weigh.
 *
 * Bursts are no fair sample of a run: they favour slow code, and the code that triggers them. That
 * matters for a site such as memcpy's, which misses in one phase of a program and hits in another.
 * So each window of a burst weighs as much as the unmeasured accesses that it stands for. Those are
 * judged by the sites that ran in the window before it.
 */
#ifndef ROOFLINE_TRAFFIC_COVERAGE_H
#define ROOFLINE_TRAFFIC_COVERAGE_H

#include <stdbool.h>
#include <stdint.h>

/* What is seen in stale caches counts for little, unless nothing else is known. */
enum { WARMING_WEIGHT = 1 };

/* One thread's, for one site. It starts zeroed. */
struct coverage {
    /* Its accesses up to when it was last measured, and those that have been measured since. */
    uint64_t covered, measured;
    /* Its accesses up to that or to its last trigger, and an estimate of those since. */
    uint64_t before_polls, polled;
    /* Those that were not covered as that burst began, and those in that window. */
    uint64_t burst, uncovered, window, in_window;
};

/* One thread's. It starts zeroed. */
struct window {
    uint64_t burst, number;
    /* Its length so far, as the schedule counts accesses. */
    uint64_t length;
    /* The sites' exact counts, and those times each one's share of its uncovered accesses. */
    uint64_t accesses, shares;
    /* What the last window stood for besides itself, in the unit of `length`. */
    uint64_t unmeasured;
};

/* `before` are the site's accesses until these. */
void coverage_add_recorded(struct coverage *site, struct window *window, uint64_t accesses,
                           uint64_t before);
/* After that, for accesses in warm caches. */
void coverage_add_measured(struct coverage *site, uint64_t accesses, uint64_t before);

bool window_is_full(const struct window *window);

/* Begins the next, once the counts have been collected. One that is too short to judge goes on. */
void window_end(struct window *window, uint64_t burst);

/* Of the accesses that follow, in a burst that measures so many. */
uint64_t window_weight(const struct window *window, uint64_t to_measure);

/* Notes accesses in a rest. True if the site needs a burst. `of_thread` are those of all sites. */
bool coverage_add_polled(struct coverage *site, uint64_t accesses, uint64_t of_thread);

/* A loop may end before its burst measures, and must not trigger another each time that it runs. */
void coverage_note_trigger(struct coverage *site);

#endif
