/*
 * Adds sensors up into domains. A source that is a set of sensors only has to find them: its `open`
 * adds each between meters_begin and meters_finish, and its other functions are the ones here.
 *
 * A domain's energy is the sum of its counters, or else the integral of its gauges. Its power is
 * the sum of its gauges, or else energy over time. A sum that lacks a part is NaN.
 */
#ifndef PMMPI_METERS_H
#define PMMPI_METERS_H

#include "channel.h"
#include "source.h"

#include <stddef.h>

enum { RAPL_REFRESH_MS = 1 };

enum domain {
    NODE_DOMAIN,
    CPU_DOMAIN,
    MEMORY_DOMAIN,
    /* The highest of their thermometers. */
    SOCKET0_DOMAIN,
    SOCKET1_DOMAIN,
    FIRST_ACCELERATOR_DOMAIN,
    DOMAIN_COUNT = FIRST_ACCELERATOR_DOMAIN + MAX_ACCELERATORS
};

struct domain_state {
    bool is_spoilt;
    bool has_counters;
    bool has_gauges;
    /* Where the span starts over which the next power is taken. */
    uint64_t since_ns;
    double since_joules;
    double watts;
    /* When any of its counters last changed. */
    uint64_t moved_ns;
};

struct meters {
    struct channel *channels;
    int channel_count;
    size_t channel_capacity;
    struct domain_state domains[DOMAIN_COUNT];
    /* The rest is valid only until meters_finish. */
    unsigned wanted;
    struct source_offer *offer;
    struct reason *why_not;
};

/* The caller then sets *why_not to what should be said if it finds no sensor. */
struct meters meters_begin(unsigned wanted, struct source_offer *offer, struct reason *why_not);

bool meters_want(const struct meters *meters, int domain);

/* The domain of one more accelerator of that make. -1, which is never wanted, if there is none. */
int meters_new_accelerator(struct meters *meters, int make);

/*
 * Takes over the channel's sensor. The source's refresh is that of its slowest energy. A gauge that
 * is added just before a counter of its domain is taken for that counter's power.
 */
void meters_add(struct meters *meters, const struct channel *channel, int refresh_ms);

/* For a file that holds one integer. `channel.read` may be NULL. Does nothing if it is unwanted. */
void meters_add_file(struct meters *meters, struct channel channel, const char *folder,
                     const char *file, int refresh_ms);
bool meters_read_file(const struct channel *channel, uint64_t *raw);

/* Leaves a domain to the next source, since one of its parts can't be had. */
void meters_spoil(struct meters *meters, int domain, const char *format, ...) PRINTF_LIKE(3, 4);

/* The source's state, or NULL if it has nothing to offer. */
void *meters_finish(struct meters *meters);

enum read_status meters_read(void *state, uint64_t now_ns, struct measurement *out,
                             struct reason *why_failed);
void meters_poll(void *state, uint64_t now_ns);
void meters_close(void *state);

#endif
