#include "plausibility.h"

#include "clock.h"

#include <math.h>
/* MAX and MIN, as fmax and fmin would be calls into libm, which is cold at each sample. */
#include <sys/param.h>

/* Over three times the hungriest nodes, and below the 65,535 that some firmware gives in error. */
#define MOST_WATTS 50e3

/* Within SURGE_SECONDS of a power reading, a node draws at most SURGE times that, or ANY_WATTS. */
#define SURGE 10
#define SURGE_SECONDS 2
#define ANY_WATTS 5e3

/* Twice what a socket draws. With a counter's range, it says how soon the counter can wrap. */
#define SOCKET_WATTS 1e3

/* The clock is not read at quite the same moment as the counter. */
#define LEAST_LAG_SECONDS 0.1

enum { STALL_MS = 1000, STALL_REFRESHES = 10 };

bool power_is_possible(double watts)
{
    return isgreaterequal(watts, 0) && watts <= MOST_WATTS;
}

static double most_watts_near(double watts)
{
    return isnan(watts) ? MOST_WATTS : MIN(MAX(SURGE * watts, ANY_WATTS), MOST_WATTS);
}

bool power_is_surge(double watts, double neighbour_watts)
{
    return watts > most_watts_near(neighbour_watts);
}

bool is_stall(uint64_t still_ns, int refresh_ms)
{
    uint64_t still_ms = still_ns / NS_PER_MS;
    return still_ms > STALL_MS && still_ms / STALL_REFRESHES > (uint64_t)refresh_ms;
}

static double seconds_between(uint64_t from_ns, uint64_t to_ns)
{
    return (double)(to_ns - from_ns) / NS_PER_SECOND;
}

static double lag_seconds(const struct counter *counter)
{
    return MAX(counter->refresh_ms / 1e3, LEAST_LAG_SECONDS);
}

static double most_wrapping_watts(const struct counter *counter)
{
    return MAX(SOCKET_WATTS, 2 * counter->mean_watts);
}

/* The most that a counter which wraps is taken to have gained since it was last read. */
static double reach(const struct counter *counter, uint64_t now_ns)
{
    return most_wrapping_watts(counter) * seconds_between(counter->last_read_ns, now_ns) /
           counter->scale;
}

/* Negative for a fall. Around a range, that is a way which is too long for the time that passed. */
static double gain_between(const struct counter *counter, const struct counter_reading *from,
                           const struct counter_reading *to)
{
    double gain = to->value - from->value;
    if (counter->range <= 0 || from->value > counter->range || to->value > counter->range)
        return gain;
    double forwards = gain < 0 ? gain + counter->range : gain;
    bool is_too_far = forwards > counter->range / 2 && forwards > reach(counter, to->ns);
    return is_too_far ? forwards - counter->range : forwards;
}

static bool is_within(const struct counter *counter, double gain, double watts, double seconds)
{
    return gain >= 0 && gain * counter->scale <= watts * (seconds + lag_seconds(counter));
}

static bool has_power(const struct counter_reading *from, const struct counter_reading *to)
{
    return !isnan(from->watts) && !isnan(to->watts);
}

/* With no power reading, the counter's own last gain stands in for one. */
static bool is_expected(const struct counter *counter, double gain,
                        const struct counter_reading *from, const struct counter_reading *to)
{
    double seconds = seconds_between(from->ns, to->ns);
    /* A dip or a new start can look just like a wrap, so a wrap gets less benefit of the doubt. */
    bool is_wrap = to->value < from->value && counter->range > 0;
    /* After a stall there was time for any wrap, so the next reading has to bear it out. */
    if (is_wrap && is_stall(counter->last_read_ns - from->ns, counter->refresh_ms))
        return false;
    if (is_wrap && counter->mean_watts > 0)
        return is_within(counter, gain, most_wrapping_watts(counter), seconds);
    double near = has_power(from, to)       ? MAX(from->watts, to->watts)
                  : counter->mean_watts > 0 ? counter->mean_watts
                                            : NAN;
    return is_within(counter, gain, seconds > SURGE_SECONDS ? MOST_WATTS : most_watts_near(near),
                     seconds);
}

static void accept(struct counter *counter, struct counter_reading reading, double gain)
{
    struct counter_reading *sound = &counter->sound;
    counter->offset += sound->value + gain - reading.value;
    counter->doubted.ns = 0;
    if (reading.value == sound->value) {
        sound->watts = reading.watts;
        return;
    }
    counter->largest_gain = MAX(counter->largest_gain, gain);
    counter->mean_watts = MAX(gain, 0) * counter->scale /
                          MAX(seconds_between(sound->ns, reading.ns), lag_seconds(counter));
    *sound = reading;
}

void counter_restart(struct counter *counter, struct counter_reading reading)
{
    if (counter->sound.ns)
        counter->offset += counter->sound.value - reading.value;
    counter->sound = reading;
    counter->doubted.ns = 0;
    counter->displacement = 0;
    counter->last_read_ns = reading.ns;
}

/* For a counter that goes on from its doubted reading, where it got by that `jump`. */
static enum counter_verdict follow(struct counter *counter, struct counter_reading reading,
                                   double jump, double gain)
{
    struct counter_reading doubted = counter->doubted;
    double onward_watts =
        gain * counter->scale / MAX(seconds_between(doubted.ns, reading.ns), LEAST_LAG_SECONDS);
    if (!has_power(&counter->sound, &doubted) &&
        is_within(counter, jump, MIN(2 * onward_watts, MOST_WATTS),
                  seconds_between(counter->sound.ns, doubted.ns))) {
        /* The node has woken up: it goes on at that power, and no reading says otherwise. */
        accept(counter, doubted, jump);
        accept(counter, reading, gain);
        return COUNTER_SOUND;
    }
    counter_restart(counter, doubted);
    counter->displacement = -jump;
    accept(counter, reading, gain);
    return COUNTER_REJOINED;
}

/* Whether it has risen from its doubted reading, as a sound counter would. */
static bool goes_on(const struct counter *counter, const struct counter_reading *reading,
                    double gain)
{
    const struct counter_reading *doubted = &counter->doubted;
    if (!doubted->ns || gain <= 0)
        return false;
    return has_power(doubted, reading)
               ? is_expected(counter, gain, doubted, reading)
               : is_within(counter, gain, MOST_WATTS, seconds_between(doubted->ns, reading->ns));
}

static enum counter_verdict judge(struct counter *counter, struct counter_reading reading)
{
    const struct counter_reading *sound = &counter->sound, *doubted = &counter->doubted;
    if (doubted->ns && reading.value == doubted->value)
        return COUNTER_DOUBTED;
    double gain = gain_between(counter, sound, &reading);
    double onwards = gain_between(counter, doubted, &reading);
    double jump = gain - onwards;
    bool has_gone_on = goes_on(counter, &reading, onwards);

    /* A long dip or spike passes for a new start. Its end must not count as energy. */
    double returned = gain - counter->displacement;
    if (gain * counter->displacement > 0 && is_expected(counter, returned, sound, &reading)) {
        counter->displacement = 0;
        accept(counter, reading, returned);
        return COUNTER_SOUND;
    }
    /* Any jump would come to look possible as time goes by, so this is tried first. */
    if (has_gone_on && jump > 0)
        return follow(counter, reading, jump, onwards);
    if (is_expected(counter, gain, sound, &reading)) {
        accept(counter, reading, gain);
        return COUNTER_SOUND;
    }
    /* The end of a dip at the top of the range looks like a wrap. The smaller gain is believed. */
    if (has_gone_on && reading.value < doubted->value &&
        is_within(counter, gain, most_wrapping_watts(counter),
                  seconds_between(sound->ns, reading.ns))) {
        accept(counter, reading, gain);
        return COUNTER_SOUND;
    }
    if (has_gone_on && -jump > counter->largest_gain)
        return follow(counter, reading, jump, onwards);
    /* A smaller fall may be the end of a spike that was believed, so that is taken back. */
    if (has_gone_on && gain < 0) {
        accept(counter, reading, gain);
        return COUNTER_SOUND;
    }
    counter->doubted = reading;
    return COUNTER_DOUBTED;
}

enum counter_verdict counter_take(struct counter *counter, struct counter_reading reading)
{
    if (!counter->sound.ns) {
        counter_restart(counter, reading);
        return COUNTER_SOUND;
    }
    bool may_have_wrapped =
        counter->range >= MAX(reading.value, 1) && reach(counter, reading.ns) > counter->range;
    enum counter_verdict verdict = judge(counter, reading);
    counter->last_read_ns = reading.ns;
    return verdict == COUNTER_SOUND && may_have_wrapped ? COUNTER_MAY_HAVE_WRAPPED : verdict;
}

double counter_joules(const struct counter *counter)
{
    return (counter->sound.value + counter->offset) * counter->scale;
}
