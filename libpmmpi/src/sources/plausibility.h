/*
 * The check that every source's readings pass: a counter can gain only what its hardware could draw
 * in the time that went by, plus one refresh. pmmpi-report's counters.py has the same bounds.
 */
#ifndef PMMPI_PLAUSIBILITY_H
#define PMMPI_PLAUSIBILITY_H

#include <stdbool.h>
#include <stdint.h>

/* False for NaN. */
bool power_is_possible(double watts);

/* Whether a power is so far above one that was read just before or after it as to be in doubt. */
bool power_is_surge(double watts, double neighbour_watts);

/* Whether a counter that has kept one value for so long has stopped. */
bool is_stall(uint64_t still_ns, int refresh_ms);

struct counter_reading {
    double value;
    /* The power that was read with it, or NaN. */
    double watts;
    /* When the counter first had this value. 0 in a reading that is absent. */
    uint64_t ns;
};

/* An energy counter, followed through its wraps and its faults. */
struct counter {
    /* Joules for each unit of its value. */
    double scale;
    /* The value at which it wraps, or 0 if that isn't known. */
    double range;
    int refresh_ms;

    /* The rest starts as 0. */
    struct counter_reading sound;
    /* The last reading, if it was not believed. */
    struct counter_reading doubted;
    uint64_t last_read_ns;
    /* Added to a sound value, it gives the total. */
    double offset;
    /* How far the counter fell when it was last followed to a new value. A jump is negative. */
    double displacement;
    double largest_gain;
    /* Over its last gain. 0 if that isn't known. */
    double mean_watts;
};

enum counter_verdict {
    COUNTER_SOUND,
    /* The reading can't be true. If the counter comes back, no energy is lost. */
    COUNTER_DOUBTED,
    /* It goes on from a doubted reading, so what it gained before that one is unknown. */
    COUNTER_REJOINED,
    /* The reading is used, but the counter went unread long enough to have come full circle. */
    COUNTER_MAY_HAVE_WRAPPED,
};

/* `reading.ns` is the present, which is above 0 and never goes back. */
enum counter_verdict counter_take(struct counter *counter, struct counter_reading reading);

/* For a counter that is known to have started again: the total goes on from this reading. */
void counter_restart(struct counter *counter, struct counter_reading reading);

/* Its first value and its gains. It goes down only to take back a gain that proved false. */
double counter_joules(const struct counter *counter);

#endif
