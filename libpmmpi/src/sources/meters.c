#include "meters.h"

#include "array.h"
#include "clock.h"
#include "sysfs.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* RAPL moves once a millisecond, so energy over a shorter time than this is mostly noise. */
#define SHORTEST_POWER_SPAN_NS (20 * NS_PER_MS)

/* How often the rest of its sum must move on before a counter that stands still is at fault. */
enum { MOVES_IN_A_STALL = 3 };

static unsigned quantities_of(int domain)
{
    if (domain <= MEMORY_DOMAIN)
        return QUANTITY(NODE_POWER + domain) | QUANTITY(NODE_ENERGY + domain);
    if (domain <= SOCKET1_DOMAIN)
        return QUANTITY(SOCKET0_TEMPERATURE + domain - SOCKET0_DOMAIN);
    return 0;
}

struct meters meters_begin(unsigned wanted, struct source_offer *offer, struct reason *why_not)
{
    return (struct meters){.wanted = wanted, .offer = offer, .why_not = why_not};
}

bool meters_want(const struct meters *meters, int domain)
{
    if (domain < 0 || meters->domains[domain].is_spoilt)
        return false;
    return domain >= FIRST_ACCELERATOR_DOMAIN || (meters->wanted & quantities_of(domain));
}

int meters_new_accelerator(struct meters *meters, int make)
{
    if (!(meters->wanted & QUANTITY(make)) || meters->offer->accelerator_count == MAX_ACCELERATORS)
        return -1;
    meters->offer->quantities |= QUANTITY(make);
    return FIRST_ACCELERATOR_DOMAIN + meters->offer->accelerator_count++;
}

void meters_spoil(struct meters *meters, int domain, const char *format, ...)
{
    meters->domains[domain].is_spoilt = true;
    if (meters->offer->denied)
        return;
    va_list arguments;
    va_start(arguments, format);
    reason_vset(meters->why_not, format, arguments);
    va_end(arguments);
}

static void close_channel(const struct channel *channel)
{
    if (channel->close)
        channel->close(channel->sensor);
}

void meters_add(struct meters *meters, const struct channel *channel, int refresh_ms)
{
    if ((size_t)meters->channel_count == meters->channel_capacity &&
        !array_grow(&meters->channels, &meters->channel_capacity, sizeof *channel)) {
        close_channel(channel);
        meters_spoil(meters, channel->domain, "out of memory");
        return;
    }
    meters->channels[meters->channel_count] = *channel;
    meters->channels[meters->channel_count++].refresh_ms = refresh_ms;
    if (refresh_ms > meters->offer->refresh_ms)
        meters->offer->refresh_ms = refresh_ms;
}

bool meters_read_file(const struct channel *channel, uint64_t *raw)
{
    char line[LINE_SIZE];
    const char *text = sysfs_reread(channel->sensor, line, sizeof line);
    if (!text || *text != '-' || channel->kind != THERMOMETER)
        return parse_integer(text, raw);
    if (!parse_integer(text + 1, raw))
        return false;
    *raw = -*raw;
    return true;
}

void meters_add_file(struct meters *meters, struct channel channel, const char *folder,
                     const char *file, int refresh_ms)
{
    if (!meters_want(meters, channel.domain))
        return;
    channel.sensor = sysfs_open(folder, file);
    channel.close = sysfs_close;
    if (channel.sensor) {
        snprintf(channel.name, sizeof channel.name, "%.60s/%.30s", basename(folder), file);
        channel.read = channel.read ? channel.read : meters_read_file;
        meters_add(meters, &channel, refresh_ms);
    } else if (errno == EACCES) {
        meters_spoil(meters, channel.domain,
                     "only root may read %s/%s (root can allow it: chmod a+r on each such file, "
                     "at every boot)",
                     folder, file);
        meters->offer->denied = true;
    } else {
        meters_spoil(meters, channel.domain, "can't open %s/%s: %s", folder, file, strerror(errno));
    }
}

static bool gives_energy(const struct meters *meters, const struct channel *channel)
{
    return channel->kind == ENERGY_COUNTER ||
           (channel->kind == POWER_GAUGE && !meters->domains[channel->domain].has_counters);
}

/* A counter in a file may wrap. The kernel and NVML keep the others in 64 bits. */
static bool needs_polling(const struct meters *meters, const struct channel *channel)
{
    return gives_energy(meters, channel) &&
           (channel->kind == POWER_GAUGE || channel->read == meters_read_file);
}

static void drop_spoilt_domains(struct meters *meters)
{
    int kept = 0;
    for (int i = 0; i < meters->channel_count; i++) {
        if (meters->domains[meters->channels[i].domain].is_spoilt)
            close_channel(&meters->channels[i]);
        else
            meters->channels[kept++] = meters->channels[i];
    }
    meters->channel_count = kept;
}

static void close_channels(struct meters *meters)
{
    for (int i = 0; i < meters->channel_count; i++)
        close_channel(&meters->channels[i]);
    free(meters->channels);
}

void *meters_finish(struct meters *meters)
{
    drop_spoilt_domains(meters);
    for (int i = 0; i < meters->channel_count; i++) {
        const struct channel *channel = &meters->channels[i];
        struct domain_state *domain = &meters->domains[channel->domain];
        domain->has_counters |= channel->kind == ENERGY_COUNTER;
        domain->has_gauges |= channel->kind == POWER_GAUGE;
        meters->offer->quantities |= quantities_of(channel->domain);
    }
    for (int i = 0; i < meters->channel_count; i++)
        meters->offer->needs_polling |= needs_polling(meters, &meters->channels[i]);

    struct meters *state = meters->channel_count > 0 ? malloc(sizeof *state) : NULL;
    if (state)
        *state = *meters;
    else
        close_channels(meters);
    return state;
}

static double power_beside(const struct meters *meters, int index)
{
    const struct channel *channels = meters->channels;
    bool has_gauge = index > 0 && channels[index - 1].kind == POWER_GAUGE &&
                     channels[index - 1].domain == channels[index].domain;
    return has_gauge && channels[index - 1].state == CHANNEL_SOUND ? channels[index - 1].level
                                                                   : NAN;
}

static void update(struct meters *meters, int index, uint64_t now_ns)
{
    struct channel *channel = &meters->channels[index];
    channel_update(channel, power_beside(meters, index), now_ns);
    if (channel->counter.sound.ns == now_ns) {
        meters->domains[channel->domain].moved_ns = now_ns;
        channel->moves_missed = 0;
    }
}

void meters_poll(void *state, uint64_t now_ns)
{
    struct meters *meters = state;
    for (int i = 0; i < meters->channel_count; i++)
        if (needs_polling(meters, &meters->channels[i]))
            update(meters, i, now_ns);
}

/* True once in each stall of one of a sum's counters, which the sum itself would not show. */
static bool has_fallen_behind(const struct meters *meters, struct channel *channel, uint64_t now_ns)
{
    const struct counter_reading *last = &channel->counter.sound;
    if (channel->state != CHANNEL_SOUND || last->value == 0 || last->ns == now_ns ||
        meters->domains[channel->domain].moved_ns != now_ns || channel->moves_missed < 0)
        return false;
    if (++channel->moves_missed < MOVES_IN_A_STALL ||
        !is_stall(now_ns - last->ns, channel->refresh_ms))
        return false;
    channel->moves_missed = -1;
    return true;
}

struct sum {
    int parts;
    /* Watts, or degrees Celsius. */
    double level;
    double joules;
};

struct trouble {
    enum read_status status;
    const char *words;
};

static struct trouble trouble_with_reading(const struct channel *channel)
{
    if (channel->state == CHANNEL_UNREADABLE)
        return (struct trouble){READ_FAILED, "gives no reading"};
    if (channel->state == CHANNEL_DOUBTED)
        return (struct trouble){READ_FAILED, channel->kind == POWER_GAUGE
                                                 ? "gives a power that can't be true"
                                                 : "went down, or gained more than it could have"};
    return (struct trouble){READ_OK, NULL};
}

/* A gap needs a record without that energy: the one before if it had none, and else this one. */
static struct trouble add_energy(const struct meters *meters, struct channel *channel,
                                 uint64_t now_ns, struct sum *sum, bool *follows_gap)
{
    struct trouble trouble = trouble_with_reading(channel);
    bool is_left_out = trouble.status != READ_OK;
    if (channel->has_gap && channel->was_left_out && channel->kind == ENERGY_COUNTER) {
        *follows_gap = true;
    } else if (channel->has_gap) {
        is_left_out = true;
        trouble = (struct trouble){READ_GAP, "went down, jumped or went unread"};
    } else if (channel->may_have_wrapped) {
        trouble = (struct trouble){READ_GAP, "went unread for so long that it may have wrapped"};
    } else if (has_fallen_behind(meters, channel, now_ns)) {
        trouble = (struct trouble){READ_GAP, "stands still"};
    }
    channel->has_gap = channel->may_have_wrapped = false;
    channel->was_left_out = is_left_out;
    sum->joules += is_left_out ? NAN : channel->joules;
    return trouble;
}

static void add_level(const struct channel *channel, struct sum *sum)
{
    double level = channel->state == CHANNEL_SOUND ? channel->level : NAN;
    if (channel->kind == POWER_GAUGE)
        sum->level += level;
    if (channel->kind == THERMOMETER && (!sum->parts || isnan(level) || level > sum->level))
        sum->level = level;
    sum->parts++;
}

static double power_from_energy(struct domain_state *domain, double joules, uint64_t now_ns)
{
    uint64_t span_ns = now_ns - domain->since_ns;
    if (!domain->since_ns || !isgreaterequal(joules, domain->since_joules))
        domain->watts = NAN;
    else if (span_ns >= SHORTEST_POWER_SPAN_NS)
        domain->watts = (joules - domain->since_joules) * NS_PER_SECOND / (double)span_ns;
    else
        return domain->watts;
    domain->since_ns = now_ns;
    domain->since_joules = joules;
    return domain->watts;
}

static void store(struct measurement *out, int domain, const struct sum *sum)
{
    double *fields = out->reading.fields;
    if (domain <= MEMORY_DOMAIN) {
        fields[NODE_POWER + domain] = sum->level;
        fields[NODE_ENERGY + domain] = sum->joules;
    } else if (domain <= SOCKET1_DOMAIN) {
        fields[SOCKET0_TEMPERATURE + domain - SOCKET0_DOMAIN] = sum->level;
    } else {
        out->accelerators[domain - FIRST_ACCELERATOR_DOMAIN] =
            (struct accelerator_reading){sum->level, sum->joules};
    }
}

enum read_status meters_read(void *state, uint64_t now_ns, struct measurement *out,
                             struct reason *why_failed)
{
    struct meters *meters = state;
    struct sum sums[DOMAIN_COUNT] = {0};
    enum read_status gravest = READ_OK;
    for (int i = 0; i < meters->channel_count; i++)
        update(meters, i, now_ns);
    for (int i = 0; i < meters->channel_count; i++) {
        struct channel *channel = &meters->channels[i];
        struct sum *sum = &sums[channel->domain];
        add_level(channel, sum);
        struct trouble trouble = gives_energy(meters, channel)
                                     ? add_energy(meters, channel, now_ns, sum, &out->follows_gap)
                                     : trouble_with_reading(channel);
        if (trouble.status > gravest) {
            gravest = trouble.status;
            reason_set(why_failed, "%s %s", channel->name, trouble.words);
        }
    }
    for (int domain = 0; domain < DOMAIN_COUNT; domain++) {
        struct domain_state *its = &meters->domains[domain];
        if (!sums[domain].parts)
            sums[domain] = (struct sum){.level = NAN, .joules = NAN};
        else if (its->has_counters && !its->has_gauges)
            sums[domain].level = power_from_energy(its, sums[domain].joules, now_ns);
        store(out, domain, &sums[domain]);
    }
    return gravest;
}

void meters_close(void *state)
{
    close_channels(state);
    free(state);
}
