#include "meters.h"

#include "clock.h"
#include "sysfs.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* RAPL moves once a millisecond, so energy over a shorter time than this is mostly noise. */
#define SHORTEST_POWER_SPAN_NS (20 * NS_PER_MS)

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
    if (channel->fd >= 0)
        close(channel->fd);
}

void meters_add(struct meters *meters, const struct channel *channel, int refresh_ms)
{
    struct channel *channels =
        realloc(meters->channels, (size_t)(meters->channel_count + 1) * sizeof *channels);
    if (!channels) {
        close_channel(channel);
        meters_spoil(meters, channel->domain, "out of memory");
        return;
    }
    meters->channels = channels;
    channels[meters->channel_count++] = *channel;
    if (refresh_ms > meters->offer->refresh_ms)
        meters->offer->refresh_ms = refresh_ms;
}

bool meters_read_file(const struct channel *channel, uint64_t *raw)
{
    char line[LINE_SIZE];
    const char *text = sysfs_reread(channel->fd, line);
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
    channel.fd = sysfs_open(folder, file);
    if (channel.fd >= 0) {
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

void meters_poll(void *state, uint64_t now_ns)
{
    struct meters *meters = state;
    for (int i = 0; i < meters->channel_count; i++)
        if (needs_polling(meters, &meters->channels[i]))
            channel_update(&meters->channels[i], now_ns);
}

struct sum {
    int parts;
    /* Watts, or degrees Celsius. */
    double level;
    double joules;
};

static enum read_status add_channel(const struct meters *meters, struct channel *channel,
                                    struct sum *sum)
{
    bool has_gap = channel->has_gap && gives_energy(meters, channel);
    channel->has_gap = false;
    double level = channel->is_readable ? channel->level : NAN;
    if (channel->kind == POWER_GAUGE)
        sum->level += level;
    if (channel->kind == THERMOMETER && (!sum->parts || isnan(level) || level > sum->level))
        sum->level = level;
    if (gives_energy(meters, channel))
        sum->joules += channel->is_readable && !has_gap ? channel->joules : NAN;
    sum->parts++;
    return has_gap ? READ_GAP : channel->is_readable ? READ_OK : READ_FAILED;
}

static double power_from_energy(struct domain_state *domain, double joules, uint64_t now_ns)
{
    uint64_t span_ns = now_ns - domain->since_ns;
    if (!domain->since_ns || isnan(joules) || isnan(domain->since_joules))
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
    for (int i = 0; i < meters->channel_count; i++) {
        struct channel *channel = &meters->channels[i];
        channel_update(channel, now_ns);
        enum read_status status = add_channel(meters, channel, &sums[channel->domain]);
        if (status <= gravest)
            continue;
        gravest = status;
        reason_set(why_failed, "%s %s", channel->name,
                   status == READ_FAILED ? "gives no reading"
                                         : "went down with no known range, or went unread");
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
