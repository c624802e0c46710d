#include "coverage.h"

#include "scale.h"

enum {
    WEIGHT_OF_ITSELF = 16,
    /* The start has no gaps, and often spans whole time steps, which outweighs its cold misses. */
    START_WEIGHT = 16 * WEIGHT_OF_ITSELF,
    /* Each costs a collection of the counters. */
    WINDOW_ACCESSES = 2 << 20,
    SHORTEST_WINDOW_ACCESSES = 128 << 10,
    /* So many measured accesses cover those before them. */
    COVERING_ACCESSES = 64 << 10,
    /* A site needs a burst once it has made so many times as many accesses again. */
    TRIGGER_GROWTH = 7,
    /* It also takes so many accesses, and one in so many of the thread's. */
    TRIGGER_ACCESSES = 128 << 10,
    TRIGGER_ONE_IN = 4096,
    /* Shares are in fixed point. */
    SHARE_UNIT = 1024,
};

/* Weights */

static uint64_t share_of(const struct coverage *site)
{
    return scale(site->in_window, site->in_window * SHARE_UNIT,
                 site->in_window + site->uncovered + 1);
}

void coverage_add_recorded(struct coverage *site, struct window *window, uint64_t accesses,
                           uint64_t before)
{
    if (site->burst != window->burst)
        site->uncovered = before > site->covered ? before - site->covered : 0;
    if (site->window != window->number)
        site->in_window = 0;
    site->burst = window->burst;
    site->window = window->number;
    window->shares -= share_of(site);
    site->in_window += accesses;
    window->shares += share_of(site);
    window->accesses += accesses;
}

void coverage_add_measured(struct coverage *site, uint64_t accesses, uint64_t before)
{
    site->measured += accesses;
    if (site->measured < COVERING_ACCESSES)
        return;
    site->covered = site->before_polls = before + accesses;
    site->measured = site->polled = 0;
}

bool window_is_full(const struct window *window)
{
    return window->length >= WINDOW_ACCESSES;
}

void window_end(struct window *window, uint64_t burst)
{
    if (burst == window->burst && window->length < SHORTEST_WINDOW_ACCESSES)
        return;
    /* A harmonic mean, so that a site with uncovered accesses from other phases has little say. */
    uint64_t all = scale(window->length, window->accesses * SHARE_UNIT, window->shares + 1);
    bool is_judged = burst == window->burst && window->shares > 0 && all > window->length;
    *window = (struct window){.burst = burst,
                              .number = window->number + 1,
                              .unmeasured = is_judged ? all - window->length : 0};
}

uint64_t window_weight(const struct window *window, uint64_t to_measure)
{
    if (window->burst == 0)
        return START_WEIGHT;
    return WEIGHT_OF_ITSELF + WEIGHT_OF_ITSELF * window->unmeasured / (to_measure + 1);
}

/* Triggers */

bool coverage_add_polled(struct coverage *site, uint64_t accesses, uint64_t of_thread)
{
    site->polled += accesses;
    return site->polled >
           TRIGGER_GROWTH * site->before_polls + TRIGGER_ACCESSES + of_thread / TRIGGER_ONE_IN;
}

void coverage_note_trigger(struct coverage *site)
{
    site->before_polls += site->polled;
    site->polled = 0;
}
