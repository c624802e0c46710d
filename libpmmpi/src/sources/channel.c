#include "channel.h"

#include "clock.h"

/* Two powers say nothing about a longer time between them, as when the job was suspended. */
#define LONGEST_PAUSE_NS (240 * NS_PER_SECOND)

static enum channel_state count(struct channel *channel, struct counter_reading reading)
{
    struct counter *counter = &channel->counter;
    counter->scale = channel->scale;
    counter->range = (double)channel->range;
    counter->refresh_ms = channel->refresh_ms;
    enum counter_verdict verdict = counter_take(counter, reading);
    channel->has_gap |= verdict == COUNTER_REJOINED;
    channel->may_have_wrapped |= verdict == COUNTER_MAY_HAVE_WRAPPED;
    channel->joules = counter_joules(counter);
    return verdict == COUNTER_DOUBTED ? CHANNEL_DOUBTED : CHANNEL_SOUND;
}

static void integrate_to(struct channel *gauge, struct power_reading reading)
{
    struct power_reading before = gauge->sound_power;
    uint64_t pause_ns = reading.ns - before.ns;
    if (gauge->state != CHANNEL_UNREADABLE && pause_ns <= LONGEST_PAUSE_NS)
        gauge->joules += (before.watts + reading.watts) / 2 * (double)pause_ns / NS_PER_SECOND;
    else if (before.ns)
        gauge->has_gap = true;
    gauge->sound_power = reading;
    gauge->level = reading.watts;
}

/* A surge counts once the next reading bears it out. */
static enum channel_state integrate(struct channel *gauge, struct power_reading reading)
{
    if (!power_is_possible(reading.watts))
        return CHANNEL_UNREADABLE;
    if (gauge->state == CHANNEL_DOUBTED) {
        if (!power_is_surge(gauge->doubted_power.watts, reading.watts))
            integrate_to(gauge, gauge->doubted_power);
    } else if (gauge->sound_power.ns && power_is_surge(reading.watts, gauge->sound_power.watts)) {
        gauge->has_gap |= gauge->state == CHANNEL_UNREADABLE;
        if (gauge->state == CHANNEL_UNREADABLE)
            gauge->sound_power.ns = reading.ns;
        gauge->doubted_power = reading;
        return CHANNEL_DOUBTED;
    }
    integrate_to(gauge, reading);
    return CHANNEL_SOUND;
}

void channel_update(struct channel *channel, double watts, uint64_t now_ns)
{
    uint64_t raw;
    if (!channel->read(channel, &raw)) {
        channel->state = CHANNEL_UNREADABLE;
    } else if (channel->kind == ENERGY_COUNTER) {
        channel->state = count(channel, (struct counter_reading){(double)raw, watts, now_ns});
    } else if (channel->kind == POWER_GAUGE) {
        channel->state =
            integrate(channel, (struct power_reading){(double)raw * channel->scale, now_ns});
    } else {
        channel->level = (double)(int64_t)raw * channel->scale;
        channel->state = CHANNEL_SOUND;
    }
}
